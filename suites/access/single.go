package access

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var _ = Spec("access/shared-on-node", "Two pods share a claim on one node; when one leaves, the other goes on writing, and a third can join",
	AnyDriver.Needs(capability.MultiPod).Slow().RestsOn("CSI promises that NodePublishVolume and NodeUnpublishVolume concern one target path, and leave the others alone."),
	func(ctx SpecContext, t *Target) {
		class := t.Class(ctx, ClassOptions{})
		for _, mode := range inside.Modes(ctx, t, class) {
			By("sharing a claim with " + mode.Name)
			claim := inside.Claim(ctx, t, class, mode.ClaimOptions)
			first := t.RunPod(ctx, claim)
			tree := first.WriteTree(ctx)
			second := t.RunPodWith(ctx, PodOptions{Claim: claim, Node: first.Node, Restarts: true})
			second.ExpectTree(ctx, tree, "the second pod should see the first one's data")

			By("removing the first pod, writing in the second, and restarting its container")
			first.Delete(ctx)
			tree = second.WriteTree(ctx)
			// A running container holds on to a mount that the node has lost. Only a new one shows the loss.
			second.RestartContainer(ctx)
			second.ExpectTree(ctx, tree, "a pod should keep its volume when another pod leaves")

			By("adding a third")
			t.RunPodOn(ctx, first.Node, claim).ExpectTree(ctx, tree, "a third pod should see the second one's data")
		}
		t.Observe("pods on one node share a volume, and come and go without harm to each other")
	})

var _ = Spec("access/one-node", "An attached ReadWriteOnce volume is kept from a second node until the first lets go",
	AnyDriver.Needs(Attachment, capability.MovableVolumes).BestInProfile(inside.OneZone).Slow().
		RestsOn("Kubernetes promises that a ReadWriteOnce volume is attached to one node at a time, and takes its data along."),
	func(ctx SpecContext, t *Target) {
		nodes := inside.Cluster(ctx).NodesSharingVolumes()
		claim := inside.Claim(ctx, t, inside.ClassForPinnedPods(ctx, t), ClaimOptions{Mode: corev1.ReadWriteOnce})
		first := t.RunPodOn(ctx, nodes[0], claim)

		By("asking for the volume on a second node")
		second := t.StartPod(ctx, PodOptions{Claim: claim, Node: nodes[1]})
		second.ExpectHeldBack(ctx, `Multi-Attach|Waiting for detach`, "a pod on a second node should wait for the volume")
		Expect(Now(ctx, claim.Volume(ctx).Attachments)).To(BeAttachedTo(nodes[0]))
		tree := first.WriteTree(ctx)

		By("letting go on the first")
		first.Delete(ctx)
		second.AwaitRunning(ctx).ExpectTree(ctx, tree, "the second node should get what the first wrote last")
		Await(ctx, claim.Volume(ctx).Attachments).Should(BeAttachedTo(nodes[1]))
		t.Observe("the second node waits, and then gets the volume with its data")
	})

const onePod = Feature(versions.ReadWriteOncePod)

var _ = Spec("access/one-pod", "ReadWriteOncePod keeps a second pod waiting, and one of higher priority takes the volume over",
	AnyDriver.Needs(CSIDriver, capability.ReadWriteOncePod, capability.Priorities).Follows(onePod).Slow().See("https://github.com/kubernetes/enhancements/issues/2485").
		RestsOn("Kubernetes promises that a ReadWriteOncePod volume has one pod at a time, and keeps its data for the next."),
	func(ctx SpecContext, t *Target) {
		class := t.Class(ctx, ClassOptions{})
		if !t.Has(onePod) {
			claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "one-pod"}, Spec: Now(ctx, t.IdleClaim(ctx).Get).Spec}
			claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOncePod}
			_, refusal := inside.API(ctx).CoreV1().PersistentVolumeClaims(t.Namespace()).Create(ctx, claim, inside.DryRun)
			Expect(refusal).To(MatchError(ContainSubstring("Unsupported value")), "this version should not know the access mode")
			t.Observe("the API server refuses the access mode ReadWriteOncePod")
			return
		}
		claim, low := inside.Claim(ctx, t, class, ClaimOptions{Mode: corev1.ReadWriteOncePod}), t.LowPriority(ctx)
		lowly := func(pod *corev1.Pod) { pod.Spec.PriorityClassName = low }
		first := t.RunPodWith(ctx, PodOptions{Claim: claim, Change: lowly})
		tree := first.WriteTree(ctx)

		By("adding a pod of the same priority, and one that passes the scheduler by")
		equal := t.StartPod(ctx, PodOptions{Claim: claim, Change: lowly})
		placed := t.StartPod(ctx, PodOptions{Claim: claim, Change: func(pod *corev1.Pod) { pod.Spec.NodeName = first.Node }})
		equal.ExpectHeldBack(ctx, `ReadWriteOncePod`, "the scheduler should keep a second pod from the claim")
		placed.ExpectHeldBack(ctx, `ReadWriteOncePod`, "the kubelet should keep a second pod from the claim")
		equal.Delete(ctx)
		placed.Delete(ctx)
		first.ExpectUndisturbed(ctx)

		By("adding a pod of higher priority")
		first.MayBePreempted()
		successor := t.RunPod(ctx, claim)
		first.AwaitGone(ctx)
		successor.ExpectTree(ctx, tree, "the pod that takes the volume over should find its data")
		t.Observe("a second pod waits, and one of higher priority takes the volume over")
	})
