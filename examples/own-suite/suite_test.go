package ownsuite

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	// One subject. The package suites has them all.
	_ "github.com/claimcheck/claimcheck/suites/statefulset"
)

// TestStorage runs the same specs under `go test`, with some of claimcheck's, and with no report:
//
//	claimcheck cluster up --write-kubeconfig kubeconfig
//	CLAIMCHECK_KUBECONFIG=$PWD/kubeconfig go test -timeout 30m .
func TestStorage(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "storage")
}
