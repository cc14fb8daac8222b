// Package suites registers all of claimcheck's specs with Ginkgo. Import it, or
// one of its subjects, for its side effect to run them in a suite of your own.
// They take their cluster from the file that CLAIMCHECK_KUBECONFIG names.
package suites

import (
	// Each subject registers its specs.
	_ "github.com/claimcheck/claimcheck/suites/binding"
	_ "github.com/claimcheck/claimcheck/suites/expansion"
	_ "github.com/claimcheck/claimcheck/suites/reclaim"
	_ "github.com/claimcheck/claimcheck/suites/statefulset"
)
