package reclaim

import (
	"crypto/rand"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var csiSize = resource.MustParse("1Gi")

var _ = Spec("reclaim/csi-delete", "With policy Delete, a provisioned volume goes with its claim, data and all",
	Core.Needs(VolumeList).
		RestsOn("CSI promises that DeleteVolume removes the volume from the backend."),
	func(ctx SpecContext, t *Target) {
		By("writing to a provisioned volume")
		claim := t.Claim(ctx, t.Class(ctx, ClassOptions{}), t.Size(csiSize))
		pod := t.RunPod(ctx, claim)
		volume := claim.Volume(ctx)
		marker := "marker-" + rand.Text()
		pod.WriteText(ctx, "marker", marker)
		volume.ExpectKept(ctx)
		if t.Offers(capability.Backend) {
			Expect(volume.Backend().Holds(ctx, marker)).To(BeTrue(), "the backend should hold what the pod wrote")
		}

		By("deleting the pod and the claim")
		pod.Delete(ctx)
		claim.Delete(ctx)
		inside.AwaitDeleted(ctx, t, volume)
		t.Observe("Delete removes the volume object, the backend's volume and the data")
	})

var _ = Spec("reclaim/csi-retain", "With policy Retain, a provisioned volume's data can be brought back by hand",
	Core.Needs(CSIDriver).Slow(), func(ctx SpecContext, t *Target) {
		By("writing to a provisioned volume")
		claim := t.Claim(ctx, t.Class(ctx, ClassOptions{Retain: true}), t.Size(csiSize))
		pod := t.RunPod(ctx, claim)
		volume := claim.Volume(ctx)
		data := pod.WriteRandom(ctx)

		By("deleting the pod and the claim, and waiting for the detach, which is all that holds a deletion back")
		pod.Delete(ctx)
		claim.Delete(ctx)
		Await(ctx, volume.Attachments).Should(BeEmpty())
		Await(ctx, volume.Get).Should(And(HavePhase(corev1.VolumeReleased), BeLive()))
		volume.ExpectKept(ctx)

		By("replacing the volume object with a hand-made one of the same handle")
		handMade := volume.CopyByHand(ctx)
		volume.Delete(ctx)
		Expect(t.RunPod(ctx, handMade.Claim(ctx)).Read(ctx)).To(Equal(data))
		volume.ExpectKept(ctx)
		t.Observe("Retain keeps the volume object, the backend's volume and the data")
	})

var _ = Spec("reclaim/csi-static-delete", "A hand-made CSI volume with policy Delete is left to its driver, and never marked Failed",
	InTheField.Meets(StaticCSIDelete), func(ctx SpecContext, t *Target) {
		release := func(source corev1.PersistentVolumeSource) *Volume {
			GinkgoHelper()
			claim := t.UnservedVolume(ctx, source).Claim(ctx)
			volume := claim.Volume(ctx)
			claim.Delete(ctx)
			Await(ctx, volume.Get).ShouldNot(HavePhase(corev1.VolumeBound))
			return volume
		}
		By("releasing a hand-made volume of a driver that is not there, so that it keeps whatever phase it is given")
		volume := release(inside.Unserved())

		By("releasing an nfs volume after it, whose failure shows that the controller has dealt with both")
		control := release(corev1.PersistentVolumeSource{NFS: &corev1.NFSVolumeSource{Server: "absent.claimcheck.invalid", Path: "/"}})
		Await(ctx, control.Get).Should(HavePhase(corev1.VolumeFailed))

		last := Now(ctx, volume.Get)
		Expect(last).To(Or(HavePhase(corev1.VolumeReleased), HavePhase(corev1.VolumeFailed)))
		t.Observe("a released, hand-made CSI volume with policy Delete is " + string(last.Status.Phase))
		t.Judge(StaticCSIDelete, last.Status.Phase == corev1.VolumeFailed)
	})

var _ = Spec("reclaim/csi-policy-change", "A policy patched from Delete to Retain is honoured",
	InTheField.Needs(CSIDriver).Slow(), func(ctx SpecContext, t *Target) {
		By("writing to a volume with policy Delete, and patching it to Retain")
		class := t.Class(ctx, ClassOptions{})
		claim, control := t.Claim(ctx, class, t.Size(csiSize)), t.Claim(ctx, class, t.Size(csiSize))
		pod, controlPod := t.RunPod(ctx, claim), t.RunPod(ctx, control)
		volume, controlVolume := claim.Volume(ctx), control.Volume(ctx)
		data := pod.WriteRandom(ctx)
		volume.SetPolicy(ctx, corev1.PersistentVolumeReclaimRetain)

		By("releasing it, and then an unpatched one whose going shows that the provisioner has acted")
		pod.Delete(ctx)
		controlPod.Delete(ctx)
		claim.Delete(ctx)
		Await(ctx, volume.Attachments).Should(BeEmpty())
		control.Delete(ctx)
		controlVolume.AwaitGone(ctx)
		Await(ctx, volume.Get).Should(And(HavePhase(corev1.VolumeReleased), BeLive()))
		volume.ExpectKept(ctx)

		By("reading the data through a new claim")
		again := claim.RecreateFor(ctx, volume)
		volume.SetClaimUID(ctx, again.UID)
		Expect(t.RunPod(ctx, again).Read(ctx)).To(Equal(data))
		t.Observe("a volume patched to Retain outlives its claim, with its data")
	})

var _ = Spec("reclaim/csi-volume-deleted-first", "Deleting the volume object before its claim does not leak the backend's volume",
	InTheField.Needs(CSIDriver, VolumeList).See("https://github.com/kubernetes-csi/external-provisioner/issues/546"), func(ctx SpecContext, t *Target) {
		const finalizer = "external-provisioner.volume.kubernetes.io/finalizer"
		claim := t.Claim(ctx, t.Class(ctx, ClassOptions{}), t.Size(csiSize))
		pod := t.RunPod(ctx, claim)
		volume := claim.Volume(ctx)
		// Going on would leave storage behind that nothing can remove.
		if !t.Offers(capability.ReferenceDriver) && !slices.Contains(Now(ctx, volume.Get).Finalizers, finalizer) {
			t.Unsupported("needs a provisioner that guards its volumes with " + finalizer + "; use csi-provisioner v5 or later, since this one would leak the volume")
		}
		volume.ExpectKept(ctx)
		pod.Delete(ctx)

		By("deleting the volume object, and then the claim")
		volume.StartDeleting(ctx)
		Expect(Now(ctx, volume.Get)).To(BeTerminating(finalizer))
		claim.Delete(ctx)
		inside.AwaitDeleted(ctx, t, volume)
		t.Observe("the backend's volume is removed although its object was deleted first")
	})
