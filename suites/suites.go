// Package suites registers all of claimcheck's specs with Ginkgo. Import it, or
// one of its subjects, for its side effect to run them in a suite of your own.
// They take their cluster from the file that CLAIMCHECK_KUBECONFIG names.
package suites

import (
	// Each subject registers its specs.
	_ "github.com/claimcheck/claimcheck/suites/access"
	_ "github.com/claimcheck/claimcheck/suites/api"
	_ "github.com/claimcheck/claimcheck/suites/attach"
	_ "github.com/claimcheck/claimcheck/suites/binding"
	_ "github.com/claimcheck/claimcheck/suites/block"
	_ "github.com/claimcheck/claimcheck/suites/calls"
	_ "github.com/claimcheck/claimcheck/suites/capacity"
	_ "github.com/claimcheck/claimcheck/suites/class"
	_ "github.com/claimcheck/claimcheck/suites/cloud"
	_ "github.com/claimcheck/claimcheck/suites/driver"
	_ "github.com/claimcheck/claimcheck/suites/ephemeral"
	_ "github.com/claimcheck/claimcheck/suites/expansion"
	_ "github.com/claimcheck/claimcheck/suites/fsgroup"
	_ "github.com/claimcheck/claimcheck/suites/intree"
	_ "github.com/claimcheck/claimcheck/suites/limits"
	_ "github.com/claimcheck/claimcheck/suites/local"
	_ "github.com/claimcheck/claimcheck/suites/metrics"
	_ "github.com/claimcheck/claimcheck/suites/migration"
	_ "github.com/claimcheck/claimcheck/suites/modify"
	_ "github.com/claimcheck/claimcheck/suites/multivolume"
	_ "github.com/claimcheck/claimcheck/suites/node"
	_ "github.com/claimcheck/claimcheck/suites/plugins"
	_ "github.com/claimcheck/claimcheck/suites/reclaim"
	_ "github.com/claimcheck/claimcheck/suites/restart"
	_ "github.com/claimcheck/claimcheck/suites/snapshot"
	_ "github.com/claimcheck/claimcheck/suites/statefulset"
	_ "github.com/claimcheck/claimcheck/suites/stress"
	_ "github.com/claimcheck/claimcheck/suites/subpath"
	_ "github.com/claimcheck/claimcheck/suites/topology"
	_ "github.com/claimcheck/claimcheck/suites/upgrade"
	_ "github.com/claimcheck/claimcheck/suites/volume"
	_ "github.com/claimcheck/claimcheck/suites/volumemode"
)
