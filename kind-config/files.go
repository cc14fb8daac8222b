// Package kindconfig embeds the version table, the cluster profiles and the
// kind cluster that they start from, so that an installed binary has them.
package kindconfig

import "embed"

// Files holds versions.yaml, profiles.yaml, cluster.yaml and timing.yaml.
//
//go:embed *.yaml
var Files embed.FS
