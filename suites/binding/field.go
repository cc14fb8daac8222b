package binding

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var _ = Spec("binding/pod-stopped-before-repair", "Stopping the pod of a misbound claim destroys the volume, unless it is patched to Retain first",
	InTheField.Needs(Attachment).Slow(), func(ctx SpecContext, t *Target) {
		doomed, saved := startUsing(ctx, t), startUsing(ctx, t)
		doomed.misbind(ctx)
		claim := saved.misbind(ctx)

		By("patching one volume to Retain, and stopping both pods")
		saved.volume.SetPolicy(ctx, corev1.PersistentVolumeReclaimRetain)
		saved.pod.Delete(ctx)
		doomed.pod.Delete(ctx)
		// Without a bound claim, this is left to a sweep that runs once a minute.
		Await(ctx, saved.volume.Attachments).Should(BeEmpty())
		inside.AwaitDeleted(ctx, t, doomed.volume)

		By("repairing the retained one")
		saved.volume.ExpectKept(ctx)
		saved.volume.SetClaimUID(ctx, claim.UID)
		Expect(t.RunPod(ctx, claim).Read(ctx)).To(Equal(saved.data))
		t.Observe("with Delete the volume goes with the pod, and with Retain it can still be repaired")
	})

var _ = Spec("binding/stale-claim-ref", "A claim that names a Released volume stays Pending until claimRef is patched",
	InTheField, func(ctx SpecContext, t *Target) {
		u := startUsing(ctx, t)
		By("releasing the volume with policy Retain")
		u.volume.SetPolicy(ctx, corev1.PersistentVolumeReclaimRetain)
		u.pod.Delete(ctx)
		u.claim.Delete(ctx)
		Await(ctx, u.volume.Get).Should(HavePhase(corev1.VolumeReleased))

		By("creating the claim again with its volumeName, and without bind-completed")
		claim := u.claim.RecreateFor(ctx, u.volume)
		t.AwaitBinder(ctx)
		Expect(Now(ctx, claim.Get)).To(HavePhase(corev1.ClaimPending))
		Expect(Now(ctx, u.volume.Get)).To(NameClaim(u.claim))

		By("pointing the volume at the new claim")
		u.volume.SetClaimUID(ctx, claim.UID)
		Expect(t.RunPod(ctx, claim).Read(ctx)).To(Equal(u.data))
		t.Observe("the recreated claim is Pending, not Lost, and patching claimRef.uid binds it")
	})

var _ = Spec("binding/volume-lost", "A bound claim whose volume object is removed is Lost",
	InTheField.Needs(CSIDriver), func(ctx SpecContext, t *Target) {
		u := startUsing(ctx, t)
		u.volume.SetPolicy(ctx, corev1.PersistentVolumeReclaimRetain)
		u.pod.Delete(ctx)
		Await(ctx, u.volume.Attachments).Should(BeEmpty())

		By("removing the volume object from under its claim")
		spare := u.volume.CopyByHand(ctx)
		u.volume.ForceDelete(ctx)
		Await(ctx, u.claim.Get).Should(HavePhase(corev1.ClaimLost))
		Await(ctx, u.claim.Events).Should(HaveEvent("ClaimLost", "bound claim has lost its PersistentVolume"))

		By("reading the data through a copy of the object")
		Expect(t.RunPod(ctx, spare.Claim(ctx)).Read(ctx)).To(Equal(u.data))
		t.Observe("the claim is Lost, and the storage keeps its data")
	})

const terminatingClaimUnmount = Issue(versions.TerminatingClaimUnmount)

var _ = Spec("binding/terminating-claim-kubelet-restart", "A kubelet restart leaves mounted the volume of a running pod whose claim is Terminating",
	InTheField.Needs(CSIDriver, Attachment).Disruptive().Meets(terminatingClaimUnmount), func(ctx SpecContext, t *Target) {
		By("running two pods on a node, and deleting the claim of one")
		node, class := inside.Worker(ctx), inside.ClassForPinnedPods(ctx, t)
		claim, controlClaim := t.Claim(ctx, class, t.Size(size)), t.Claim(ctx, class, t.Size(size))
		control := t.StartPod(ctx, PodOptions{Node: node.Name, Claim: controlClaim})
		pod := t.RunPodOn(ctx, node.Name, claim)
		control.AwaitRunning(ctx)
		data, controlVolume := pod.WriteRandom(ctx), controlClaim.Volume(ctx)
		// On the node, since a container keeps a mount of its own.
		mounts := node.Mounts(string(pod.UID) + "/volumes/kubernetes.io~csi/")
		Expect(Now(ctx, mounts)).NotTo(BeEmpty())
		claim.StartDeleting(ctx)

		By("restarting the kubelet without the other pod, whose clean-up shows that it has looked at all volumes")
		node.WithoutKubelet(ctx, func() { control.ForceDelete(ctx) })
		Await(ctx, node.Mounts(string(control.UID)+"/volumes/kubernetes.io~csi/")).Should(BeEmpty())
		Await(ctx, controlVolume.Attachments).Should(BeEmpty())

		unmounted := len(Now(ctx, mounts)) == 0
		if unmounted {
			t.Observe("the restarted kubelet unmounts the volume from under the running pod")
		} else {
			Expect(pod.Read(ctx)).To(Equal(data))
			t.Observe("the volume stays mounted")
		}
		t.Judge(terminatingClaimUnmount, unmounted)
	})

var _ = Spec("binding/misbound-new-volume", "A claim created again from its original manifest gets a new, empty volume, and can be given back the old one",
	InTheField.Needs(Attachment).Slow(), func(ctx SpecContext, t *Target) {
		u := startUsing(ctx, t)
		u.uproot(ctx)

		By("creating the claim again with no volumeName, and looking into it")
		decoy := u.claim.RecreateFromOriginal(ctx)
		// The first pod names the claim too, so the new volume is attached to its node.
		visitor := t.RunPodOn(ctx, u.pod.Node, decoy)
		empty := decoy.Volume(ctx)
		Expect(empty.UID).NotTo(Equal(u.volume.UID), "the claim should have a new volume")
		Expect(visitor.Files(ctx)).NotTo(ContainElement(DataFile), "the new volume should not have the data")
		Expect(Now(ctx, u.volume.Get)).To(And(HavePhase(corev1.VolumeReleased), NameClaim(u.claim)))
		u.expectPodWorks(ctx)

		By("retaining both volumes, and reserving the old one for the claim's name")
		u.volume.SetPolicy(ctx, corev1.PersistentVolumeReclaimRetain)
		empty.SetPolicy(ctx, corev1.PersistentVolumeReclaimRetain)
		u.volume.SetClaimUID(ctx, "")
		Await(ctx, u.volume.Get).Should(HavePhase(corev1.VolumeAvailable))

		By("stopping the pods, and creating the claim once more")
		visitor.Delete(ctx)
		u.pod.Delete(ctx)
		decoy.Delete(ctx)
		claim := u.claim.RecreateFromOriginal(ctx)
		Expect(claim.Volume(ctx).UID).To(Equal(u.volume.UID), "the claim should have the old volume")
		Expect(t.RunPodOn(ctx, u.pod.Node, claim).Read(ctx)).To(Equal(u.data))
		t.Observe("the recreated claim binds a new volume, and once more recreated binds the old one that was reserved for it")
	})
