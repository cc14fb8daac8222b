// Package restart holds the specs on volumes across a restart of a part of the cluster.
package restart

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

// use is a claim to which a running pod has written.
type use struct {
	claim  *Claim
	pod    *Pod
	tree   Tree
	traces inside.Traces
}

var _ = Spec("restart/kubelet", "After a kubelet restart a pod keeps its data, a second pod joins its claim, and a pod deleted meanwhile frees its volume for a new one",
	AnyDriver.Disruptive().RestsOn("CSI promises that staging and publishing can be repeated with no effect, as a restarted kubelet does."),
	func(ctx SpecContext, t *Target) {
		class, node := inside.ClassForPinnedPods(ctx, t), inside.Worker(ctx)
		By("writing to three claims in each mode")
		var kept, freed []*use
		for _, mode := range inside.Modes(ctx, t, class) {
			start := func() *use {
				claim := inside.Claim(ctx, t, class, mode.ClaimOptions)
				return &use{claim: claim, pod: t.StartPod(ctx, PodOptions{Claim: claim, Node: node.Name})}
			}
			kept, freed = append(kept, start()), append(freed, start(), start())
		}
		for _, u := range slices.Concat(kept, freed) {
			u.tree, u.traces = u.pod.AwaitRunning(ctx).WriteTree(ctx), inside.TracesOf(ctx, u.pod, u.claim.Volume(ctx))
		}

		By("replacing two pods of each mode while the kubelet is down, one of them by force")
		var successors []*Pod
		node.WithoutKubelet(ctx, func() {
			for i, u := range freed {
				if i%2 == 0 {
					u.pod.StartDeleting(ctx)
				} else {
					u.pod.ForceDelete(ctx)
				}
				successors = append(successors, t.StartPod(ctx, PodOptions{Claim: u.claim, Node: node.Name}))
			}
		})
		for i, u := range freed {
			successors[i].AwaitRunning(ctx).ExpectTree(ctx, u.tree, "a new pod should get the volume of one that was deleted meanwhile")
			u.pod.AwaitGone(ctx)
			Await(ctx, u.traces.OfPod).Should(BeEmpty(), "the node should keep nothing of a deleted pod")
		}

		By("reading in the pods that stayed, and adding a second to each")
		for _, u := range kept {
			u.pod.ExpectUndisturbed(ctx)
			u.pod.ExpectTree(ctx, u.tree, "a running pod should keep its data")
			u.tree = u.pod.WriteTree(ctx)
			inside.Optionally(t, capability.MultiPod, "a second pod on a claim", func() {
				t.RunPodOn(ctx, node.Name, u.claim).ExpectTree(ctx, u.tree, "a second pod should see the first one's data")
			})
		}
		t.Observe("running pods keep their volumes, and deleted ones hand theirs on")
	})
