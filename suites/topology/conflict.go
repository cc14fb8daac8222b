package topology

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	storagev1 "k8s.io/api/storage/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var _ = Spec("topology/conflict", "A pod that cannot reach its volume stays unscheduled, and says why",
	AnyDriver.Needs(capability.Topology).RestsOn("CSI promises that a driver says where a new volume is accessible from, which is all that the scheduler goes by."),
	func(ctx SpecContext, t *Target) {
		cluster := inside.Cluster(ctx)
		nodes := cluster.NodesApart()
		place, other := cluster.Places[nodes[0]], cluster.Places[nodes[1]]

		By("making a volume in one place, and asking for it in another")
		claim := t.Claim(ctx, zonalClass(ctx, t, storagev1.VolumeBindingImmediate, place), t.Size(size))
		expectIn(ctx, t, claim, place, other)
		far := t.StartPod(ctx, PodOptions{Claim: claim, Node: nodes[1]})
		far.ExpectHeldBack(ctx, `(?i)volume('s)? node affinity|volume zone`, "a pod that cannot reach its volume should stay unscheduled")

		By("asking there for a new volume of a class that allows only the first place")
		waiting := t.StartPod(ctx, PodOptions{Claim: t.Claim(ctx, zonalClass(ctx, t, storagev1.VolumeBindingWaitForFirstConsumer, place), t.Size(size)), Node: nodes[1]})
		waiting.ExpectHeldBack(ctx, `available persistent volumes to bind`, "a pod outside its class's topologies should stay unscheduled")

		By("running a pod where the volume is")
		t.RunPodOn(ctx, nodes[0], claim).WriteRandom(ctx)
		for _, pod := range []*Pod{far, waiting} {
			Expect(Now(ctx, pod.Get).Spec.NodeName).To(BeEmpty(), "the pod should still have no node")
		}
		t.Observe("a pod that cannot reach its volume stays unscheduled, with the reason")
	})
