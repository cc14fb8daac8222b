// Package deploy embeds what users apply to a cluster of their own, so that an installed binary has it.
package deploy

import _ "embed"

// RBAC is the ClusterRole that a run needs.
//
//go:embed rbac.yaml
var RBAC string
