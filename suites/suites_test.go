package suites_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	_ "github.com/claimcheck/claimcheck/suites"
)

// TestConformance needs CLAIMCHECK_KUBECONFIG, and fails without it: a skip would read as a pass.
func TestConformance(t *testing.T) {
	RegisterFailHandler(Fail)
	suite, reporter := GinkgoConfiguration()
	suite.FailOnEmpty = true
	RunSpecs(t, "claimcheck", suite, reporter)
}
