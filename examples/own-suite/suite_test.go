// Package ownsuite runs some of claimcheck's specs, and one of its own, from another module:
//
//	claimcheck cluster up --write-kubeconfig kubeconfig
//	CLAIMCHECK_KUBECONFIG=$PWD/kubeconfig go test -timeout 30m .
package ownsuite

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/claimcheck/claimcheck/fixtures"
	// One subject. The package suites has them all.
	_ "github.com/claimcheck/claimcheck/suites/statefulset"
)

func TestStorage(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "storage")
}

var _ = Spec("acme/data-outlives-pod", "A new pod finds what the last one wrote",
	Core.Needs(CSIDriver), func(ctx SpecContext, t *Target) {
		By("writing in a first pod")
		claim := t.Claim(ctx, t.Class(ctx, ClassOptions{}), t.Size(resource.MustParse("1Gi")))
		pod := t.RunPod(ctx, claim)
		data := pod.WriteRandom(ctx)

		By("reading in a second")
		Expect(pod.Replace(ctx).Read(ctx)).To(Equal(data))
		t.Observe("the data outlasts its pod")
	})
