// Package multivolume holds the specs on several volumes at once.
package multivolume

import (
	. "github.com/onsi/ginkgo/v2"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

// keepOwnData takes a pod with two claims through a replacement on its node, and a move to another if there is one.
func keepOwnData(ctx SpecContext, t *Target, second ClaimOptions) {
	GinkgoHelper()
	class, nodes := inside.ClassForPinnedPods(ctx, t), inside.Cluster(ctx).NodesSharingVolumes()
	options := PodOptions{Claim: inside.Claim(ctx, t, class, ClaimOptions{}), More: []*Claim{inside.Claim(ctx, t, class, second)}}
	if len(nodes) > 0 {
		options.Node = nodes[0]
	}
	By("writing to both volumes of a pod")
	pod := t.RunPodWith(ctx, options)
	first, other := pod.WriteTree(ctx), pod.Other(0).WriteTree(ctx)
	replaceOn := func(node string) {
		GinkgoHelper()
		pod.Delete(ctx)
		options.Node = node
		pod = t.RunPodWith(ctx, options)
		pod.ExpectTree(ctx, first, "the first volume should keep its own data")
		pod.Other(0).ExpectTree(ctx, other, "the second volume should keep its own data")
	}

	By("making the pod again on the same node, and writing anew")
	replaceOn(pod.Node)
	first, other = pod.WriteTree(ctx), pod.Other(0).WriteTree(ctx)
	if len(nodes) == 0 {
		t.Remark("no second node can use the volumes, so the pod was not moved")
		return
	}
	By("making it again on another node")
	replaceOn(nodes[1])
}

var movesTwo = AnyDriver.Slow().BestInProfile(inside.OneZone).
	RestsOn("Kubernetes promises that each persistent volume keeps its own data from one pod to the next, on any node that it is accessible from.")

var _ = Spec("multivolume/two-in-a-pod", "Two volumes keep their own data when their pod is made again, on the same node and on another",
	movesTwo, func(ctx SpecContext, t *Target) {
		keepOwnData(ctx, t, ClaimOptions{})
		t.Observe("two filesystems in a pod keep their own data")
	})

var _ = Spec("multivolume/block-and-filesystem", "A filesystem and a raw device keep their own data when their pod is made again, on the same node and on another",
	movesTwo.Needs(BlockVolumes), func(ctx SpecContext, t *Target) {
		keepOwnData(ctx, t, ClaimOptions{Block: true})
		t.Observe("a filesystem and a raw device in a pod keep their own data")
	})

const sharedHandles = Feature(versions.SharedHandles)

var _ = Spec("multivolume/same-handle", "Two volume objects with one handle mount on one node",
	AnyDriver.Needs(CSIDriver, capability.MultiPod, capability.SharedHandles).OnlyWith(sharedHandles).SeePull(105899).
		RestsOn("CSI promises that NodePublishVolume puts the volume at the target path, or fails."),
	func(ctx SpecContext, t *Target) {
		By("writing through a provisioned volume")
		claim := inside.Claim(ctx, t, t.Class(ctx, ClassOptions{}), ClaimOptions{})
		first := t.RunPod(ctx, claim)
		tree := first.WriteTree(ctx)

		By("using a second object for the same storage beside it")
		twin := claim.Volume(ctx).RetainedCopy(ctx)
		twinClaim := twin.ClaimByName(ctx)
		var second *Pod
		t.Needing(capability.SharedHandles, func() { second = t.RunPodOn(ctx, first.Node, twinClaim) })
		second.ExpectTree(ctx, tree, "both objects should lead to the same data")
		tree = second.WriteTree(ctx)

		By("removing the second")
		second.Delete(ctx)
		twinClaim.Delete(ctx)
		twin.Delete(ctx)
		first.ExpectTree(ctx, tree, "the first pod should keep the volume")
		t.Observe("two volume objects with one handle are one volume on a node")
	})
