// Package metrics holds the specs on the storage metrics of the kubelet and the controller manager.
package metrics

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/kube/metrics"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const (
	// A scrape makes a kubelet measure all of its pods.
	scrapeEvery = 2 * time.Second
	// By default, a kubelet may keep a volume's figures for two minutes.
	freshWithin = 3 * time.Minute
)

// endpoint reads a component's metrics.
type endpoint func(context.Context) (string, error)

func kubelet(ctx SpecContext, node string) endpoint {
	GinkgoHelper()
	return inside.Kubelet(ctx, node, "metrics")
}

// controllerManager serves on its node's loopback alone, with a certificate that it signed itself.
func controllerManager(ctx SpecContext) endpoint {
	GinkgoHelper()
	node := inside.ControlPlane(ctx)
	return func(ctx context.Context) (string, error) {
		return node.Try(ctx, `kubectl --kubeconfig=/etc/kubernetes/admin.conf --server=https://127.0.0.1:10257 --insecure-skip-tls-verify get --raw=/metrics`)
	}
}

func (e endpoint) page(ctx context.Context) (metrics.Page, error) {
	text, err := e(ctx)
	if err != nil {
		return metrics.Page{}, err
	}
	return metrics.Parse(text)
}

// await scrapes until the values that read takes from a page match.
func await[T comparable](ctx SpecContext, e endpoint, read func(metrics.Page) T) AsyncAssertion {
	GinkgoHelper()
	return Await(ctx, func(ctx context.Context) (T, error) {
		page, err := e.page(ctx)
		return read(page), err
	}).WithPolling(scrapeEvery).WithTimeout(inside.Cluster(ctx).Scale.Of(freshWithin))
}

// baseline returns the values of the very scrape that matched, since the next one may already differ.
func baseline[T comparable](ctx SpecContext, e endpoint, read func(metrics.Page) T, settled OmegaMatcher) (values T) {
	GinkgoHelper()
	await(ctx, e, func(page metrics.Page) T {
		values = read(page)
		return values
	}).Should(settled)
	return values
}

func (e endpoint) expectAlpha(ctx SpecContext, names ...string) {
	GinkgoHelper()
	page := Now(ctx, e.page)
	for _, name := range names {
		Expect(page.Stability(name)).To(Equal("ALPHA"), "the stability of %s", name)
	}
}

// states are the two values of a manager's gauge.
type states struct{ Actual, Desired int64 }

func statesOf(page metrics.Page, name, label string) states {
	return states{page.Sum(name, label, "state=actual_state_of_world"), page.Sum(name, label, "state=desired_state_of_world")}
}

func (s states) settled() bool { return s.Actual == s.Desired }

func (s states) plus(n int64) states { return states{s.Actual + n, s.Desired + n} }

// csiPlugin is how the metrics name the driver under test.
func csiPlugin(ctx SpecContext) string {
	GinkgoHelper()
	return "kubernetes.io/csi:" + inside.Cluster(ctx).Class.Provisioner
}

// runTwoPods has two volumes of the driver in use on a node.
func runTwoPods(ctx SpecContext, t *Target, node string) (first, second *Pod) {
	GinkgoHelper()
	By("using two volumes on a node")
	class, size := inside.ClassForPinnedPods(ctx, t), t.Size(resource.MustParse("1Gi"))
	first = t.StartPod(ctx, PodOptions{Node: node, Claim: t.Claim(ctx, class, size)})
	second = t.StartPod(ctx, PodOptions{Node: node, Claim: t.Claim(ctx, class, size)})
	return first.AwaitRunning(ctx), second.AwaitRunning(ctx)
}
