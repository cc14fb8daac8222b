package node

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc/codes"
	corev1 "k8s.io/api/core/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/tap"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const afterReboot = "Kubernetes stages and publishes a volume again after a reboot, and promises that it has what was synced to it."

// expectRealVolume tells the volume from a folder of the node, which is what a pod gets where nothing has been mounted.
func expectRealVolume(ctx SpecContext, pod *Pod, tree Tree) {
	GinkgoHelper()
	pod.ExpectTree(ctx, tree, "after a reboot, a pod should find its synced data, and not an empty folder of the node")
}

var _ = Spec("node/reboot", "After a node's reboot its pods find their synced data again, on a filesystem, a raw device and NFS",
	NodeFailure.RestsOn(afterReboot), func(ctx SpecContext, t *Target) {
		node, class := mortal(ctx, t), inside.ClassForPinnedPods(ctx, t)
		By("writing to each kind of volume")
		var claims []*Claim
		for _, mode := range inside.Modes(ctx, t, class) {
			claims = append(claims, inside.Claim(ctx, t, class, mode.ClaimOptions))
		}
		server := t.NFSServerOn(ctx, inside.ControlPlane(ctx).Name)
		claims = append(claims, server.Volume(ctx, corev1.PersistentVolumeReclaimRetain).Claim(ctx))
		var pods []*Pod
		for _, claim := range claims {
			pods = append(pods, t.StartPod(ctx, PodOptions{Claim: claim, Node: node.Name, Restarts: true}))
		}
		var trees []Tree
		for _, pod := range pods {
			trees = append(trees, pod.AwaitRunning(ctx).WriteTree(ctx))
		}

		cutPower(ctx, node).reboot(ctx)

		for i, pod := range pods {
			By("reading in pod " + pod.Name)
			expectRealVolume(ctx, pod.AwaitRestarted(ctx), trees[i])
			pod.WriteTree(ctx)
		}
		By("seeing that new data reaches the NFS server")
		written := pods[len(pods)-1].WriteRandom(ctx)
		Expect(server.Read(ctx)).To(Equal(written))
		t.Observe("pods get their volumes back after a reboot, with their synced data")
	})

var _ = Spec("node/reboot-pod-replaced", "When one of a claim's two pods is force-deleted while the node is down, the other and a replacement get the real volume",
	NodeFailure.Needs(capability.MultiPod).RestsOn(afterReboot).SeeIssue(119921), func(ctx SpecContext, t *Target) {
		node := mortal(ctx, t)
		claim := inside.Claim(ctx, t, inside.ClassForPinnedPods(ctx, t), ClaimOptions{})
		onNode := PodOptions{Claim: claim, Node: node.Name, Restarts: true}
		By("writing in one of two pods")
		stays := t.RunPodWith(ctx, onNode)
		goes := t.RunPodWith(ctx, onNode)
		tree := goes.WriteTree(ctx)

		outage := cutPower(ctx, node)
		goes.ForceDelete(ctx)
		replacement := t.StartPod(ctx, onNode)
		outage.reboot(ctx)

		By("reading in the pod that stayed, and in the replacement")
		expectRealVolume(ctx, stays.AwaitRestarted(ctx), tree)
		expectRealVolume(ctx, replacement.AwaitRunning(ctx), tree)
		stays.ExpectTree(ctx, replacement.WriteTree(ctx), "both pods should have the same volume")
		t.Observe("the remaining pod and the replacement both get the real volume")
	})

var _ = Spec("node/reboot-block-pod-deleted", "A pod with a raw device that is deleted while its node is down goes after the reboot, with its attachment, although staging fails at first",
	NodeFailure.Needs(BlockVolumes).SeeIssue(119608).
		RestsOn("CSI promises that unpublishing and unstaging succeed for a volume that is no longer mounted."), func(ctx SpecContext, t *Target) {
		node := mortal(ctx, t)
		claim := inside.Claim(ctx, t, inside.ClassForPinnedPods(ctx, t), ClaimOptions{Block: true})
		pod := t.RunPodWith(ctx, PodOptions{Claim: claim, Node: node.Name, Restarts: true})
		tree, volume := pod.WriteTree(ctx), claim.Volume(ctx)

		outage := cutPower(ctx, node)
		pod.StartDeleting(ctx)
		outage.end(ctx, func() {
			if !t.Checks(capability.Tap, "the tap is not on the driver, so no call was made to fail") {
				return
			}
			rule := tap.Rule{Subjects: tap.Subjects{IDs: []string{inside.Handle(ctx, volume)}}, Methods: []string{"NodeStageVolume"}, Action: tap.Refuse, Code: codes.Internal}
			inside.AwaitTap(ctx)
			inside.Disturb(ctx, t, rule)
		})

		By("seeing the pod and its attachment go")
		pod.AwaitGone(ctx)
		inside.AwaitDetached(ctx, t, volume)

		By("reading in a new pod")
		expectRealVolume(ctx, t.RunPodOn(ctx, node.Name, claim), tree)
		t.Observe("the pod goes, its volume is detached, and a new pod finds the data")
	})
