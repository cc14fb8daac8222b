package reclaim

import (
	"crypto/rand"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/claimcheck/claimcheck/fixtures"
)

var csiSize = resource.MustParse("1Gi")

var _ = Spec("reclaim/csi-delete", "With policy Delete, a provisioned volume goes with its claim, data and all",
	Core.Needs(VolumeList), func(ctx SpecContext, t *Target) {
		By("writing to a provisioned volume")
		claim := t.Claim(ctx, t.Class(ctx, ClassOptions{}), t.Size(csiSize))
		pod := t.RunPod(ctx, claim)
		volume := claim.Volume(ctx)
		marker := "marker-" + rand.Text()
		pod.WriteText(ctx, "marker", marker)
		volume.ExpectKept(ctx)
		if t.Offers(Inspection) {
			Expect(volume.Backend().Holds(ctx, marker)).To(BeTrue(), "the backend should hold what the pod wrote")
		}

		By("deleting the pod and the claim")
		pod.Delete(ctx)
		claim.Delete(ctx)
		volume.AwaitGone(ctx)
		Await(ctx, volume.Backend().Exists).Should(BeFalse(), "the backend should no longer have volume %s", volume.Name)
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
	InTheField, func(ctx SpecContext, t *Target) {
		release := func(source corev1.PersistentVolumeSource) *Volume {
			GinkgoHelper()
			claim := t.UnservedVolume(ctx, source).Claim(ctx)
			volume := claim.Volume(ctx)
			claim.Delete(ctx)
			Await(ctx, volume.Get).ShouldNot(HavePhase(corev1.VolumeBound))
			return volume
		}
		By("releasing a hand-made volume of a driver that is not there, so that it keeps whatever phase it is given")
		volume := release(corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "absent.claimcheck.invalid", VolumeHandle: "none"}})

		By("releasing an nfs volume after it, whose failure shows that the controller has dealt with both")
		control := release(corev1.PersistentVolumeSource{NFS: &corev1.NFSVolumeSource{Server: "absent.claimcheck.invalid", Path: "/"}})
		Await(ctx, control.Get).Should(HavePhase(corev1.VolumeFailed))

		last := Now(ctx, volume.Get)
		Expect(last).To(Or(HavePhase(corev1.VolumeReleased), HavePhase(corev1.VolumeFailed)))
		t.Judge(StaticCSIDelete, last.Status.Phase == corev1.VolumeFailed)
		t.Observe("a released, hand-made CSI volume with policy Delete is " + string(last.Status.Phase))
	})
