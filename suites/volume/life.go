// Package volume holds the specs on what any single volume has to do.
package volume

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var _ = Spec("volume/persists", "Files of many sizes, links, modes and a sparse file are intact in a new pod, after the volume has left the node",
	AnyDriver.RestsOn("Kubernetes promises that a persistent volume keeps its data from one pod to the next."),
	func(ctx SpecContext, t *Target) {
		By("writing a tree of files")
		claim := inside.Claim(ctx, t, t.Class(ctx, ClassOptions{}), ClaimOptions{})
		pod := t.RunPod(ctx, claim)
		volume, tree := claim.Volume(ctx), pod.WriteTree(ctx)

		By("seeing the volume leave the node")
		if t.SeesNodes() {
			traces := inside.TracesOf(ctx, pod, volume)
			inside.Leave(ctx, t, pod, volume)
			traces.ExpectReleased(ctx)
		} else {
			t.Remark("the nodes cannot be seen, so only the API showed that the volume had left its node")
			inside.Leave(ctx, t, pod, volume)
		}

		By("reading in a pod with no fsGroup, for which the kubelet changes no mode")
		t.RunPodWith(ctx, PodOptions{Claim: claim, Change: func(pod *corev1.Pod) { pod.Spec.SecurityContext.FSGroup = nil }}).
			ExpectTree(ctx, tree, "the volume should keep its data")
		t.Observe("contents, owners, modes and links outlast the pod")
	})

var _ = Spec("volume/isolated", "Whatever is done to one volume, from its creation to its deletion, shows in no other",
	AnyDriver.Slow().RestsOn("CSI promises that CreateVolume makes an empty volume for each name, and that a call changes only the volume that it names."),
	func(ctx SpecContext, t *Target) {
		class := inside.ClassForPinnedPods(ctx, t)
		for _, mode := range inside.Modes(ctx, t, class) {
			By("writing to a claim with " + mode.Name + ", and making another beside it")
			stays := inside.Claim(ctx, t, class, mode.ClaimOptions)
			witness := t.RunPod(ctx, stays)
			kept := witness.WriteTree(ctx)
			goes := inside.Claim(ctx, t, class, mode.ClaimOptions)
			pod := t.RunPodOn(ctx, witness.Node, goes)
			pod.ExpectNoneOf(ctx, kept, "a new volume should not show another's data")
			volume, deleted := goes.Volume(ctx), pod.WriteTree(ctx)
			witness.ExpectTree(ctx, kept, "a write to one volume should not reach another")

			By("deleting the second, and making a third")
			pod.Delete(ctx)
			goes.Delete(ctx)
			volume.AwaitGone(ctx)
			witness.Delete(ctx)
			pod = t.RunPodWith(ctx, PodOptions{Claim: stays, More: []*Claim{inside.Claim(ctx, t, class, mode.ClaimOptions)}, Node: witness.Node})
			pod.ExpectTree(ctx, kept, "deleting one volume should leave another alone")
			pod.Other(0).ExpectNoneOf(ctx, deleted, "a new volume should not show a deleted one's data")
			pod.StartDeleting(ctx)
		}
		t.Observe("no volume shows another's data, or suffers from its deletion")
	})

var _ = Spec("volume/deleted", "With the policy Delete the volume object goes, whether or not the backend can be seen",
	AnyDriver.RestsOn("Kubernetes promises that a volume with the policy Delete goes with its claim, and CSI that DeleteVolume removes it."),
	func(ctx SpecContext, t *Target) {
		By("using a volume")
		claim := inside.Claim(ctx, t, t.Class(ctx, ClassOptions{}), ClaimOptions{})
		pod := t.RunPod(ctx, claim)
		// A driver that only removes empty folders would pass with nothing written.
		pod.WriteTree(ctx)
		volume := claim.Volume(ctx)
		Expect(Now(ctx, volume.Get).Spec.PersistentVolumeReclaimPolicy).To(Equal(corev1.PersistentVolumeReclaimDelete), "the volume should have its class's policy")

		By("deleting the pod and the claim")
		pod.Delete(ctx)
		claim.Delete(ctx)
		volume.AwaitGone(ctx)
		if t.Offers(VolumeList) {
			inside.AwaitDeleted(ctx, t, volume)
		} else {
			t.Remark("the backend's volumes cannot be listed, so only the volume object was seen to go")
		}
		t.Observe("the volume goes with its claim")
	})

var _ = Spec("volume/leaves-node-clean", "After the last pod, no mount, device or folder of the volume is left on the node",
	AnyDriver.Needs(capability.NodeAccess).Slow().RestsOn("CSI promises that NodeUnpublishVolume and NodeUnstageVolume undo all that publishing and staging did."),
	func(ctx SpecContext, t *Target) {
		class := t.Class(ctx, ClassOptions{})
		for _, mode := range inside.Modes(ctx, t, class) {
			By("using and leaving a claim with " + mode.Name)
			claim := inside.Claim(ctx, t, class, mode.ClaimOptions)
			pod := t.RunPod(ctx, claim)
			pod.WriteRandom(ctx)
			volume := claim.Volume(ctx)
			traces := inside.TracesOf(ctx, pod, volume)
			inside.Leave(ctx, t, pod, volume)
			traces.ExpectReleased(ctx)

			By("deleting it")
			claim.Delete(ctx)
			volume.AwaitGone(ctx)
			traces.ExpectGone(ctx)
		}
		t.Observe("the node keeps nothing of a volume")
	})
