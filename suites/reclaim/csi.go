package reclaim

import (
	"crypto/rand"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube/space"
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
		if t.Checks(capability.Backend, "the backend's bytes cannot be read, so the volume was followed by its name alone") {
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
		data := pod.WriteTree(ctx)

		By("deleting the pod and the claim, and waiting for the detach, which is all that holds a deletion back")
		pod.Delete(ctx)
		claim.Delete(ctx)
		Await(ctx, volume.Attachments).Should(BeEmpty())
		Await(ctx, volume.Get).Should(And(HavePhase(corev1.VolumeReleased), BeLive()))
		volume.ExpectKept(ctx)

		By("replacing the volume object with a hand-made one of the same handle")
		handMade := volume.CopyByHand(ctx)
		volume.Delete(ctx)
		t.RunPod(ctx, handMade.Claim(ctx)).ExpectTree(ctx, data, "a retained volume should keep its data")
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

		failed := false
		for look := range 3 {
			By("having the controller look at it, and releasing an nfs volume whose failure shows that it has dealt with both")
			// The release itself brings the first look. A patch could make that one lose a write conflict, and the controller would then back off.
			if look > 0 {
				_, err := inside.API(ctx).CoreV1().PersistentVolumes().Patch(ctx, volume.Name, types.MergePatchType,
					space.Prompt(volume.UID), metav1.PatchOptions{})
				Expect(err).NotTo(HaveOccurred(), "the volume should be left for its driver to delete")
			}
			control := release(corev1.PersistentVolumeSource{NFS: &corev1.NFSVolumeSource{Server: "absent.claimcheck.invalid", Path: "/"}})
			Await(ctx, control.Events).Should(HaveEvent("VolumeFailedDelete"))
			current := Now(ctx, volume.Get)
			Expect(current).To(And(BeLive(), Or(HavePhase(corev1.VolumeReleased), HavePhase(corev1.VolumeFailed))))
			// The event outlasts a phase that came and went.
			failed = failed || current.Status.Phase == corev1.VolumeFailed || len(Now(ctx, volume.Events).Messages("VolumeFailedDelete")) > 0
		}
		phase := corev1.VolumeReleased
		if failed {
			phase = corev1.VolumeFailed
		}
		t.Observe("a released, hand-made CSI volume with policy Delete is " + string(phase))
		t.Judge(StaticCSIDelete, failed)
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
	InTheField.Needs(CSIDriver, VolumeList).See("https://github.com/kubernetes-csi/external-provisioner/issues/546").
		RestsOn("Kubernetes promises that the policy Delete holds in whichever order a volume and its claim are deleted. That takes csi-provisioner v5 or later."),
	func(ctx SpecContext, t *Target) {
		const finalizer = "external-provisioner.volume.kubernetes.io/finalizer"
		claim := t.Claim(ctx, t.Class(ctx, ClassOptions{}), t.Size(csiSize))
		pod := t.RunPod(ctx, claim)
		volume := claim.Volume(ctx)
		// Without the finalizer the storage will probably leak, and the clean-up then needs an object to delete it by.
		if !slices.Contains(Now(ctx, volume.Get).Finalizers, finalizer) {
			volume.CopyByHand(ctx)
		}
		volume.ExpectKept(ctx)
		pod.Delete(ctx)

		By("deleting the volume object, and then the claim")
		volume.StartDeleting(ctx)
		Expect(Now(ctx, volume.Get)).To(BeTerminating("kubernetes.io/pv-protection"))
		claim.Delete(ctx)
		inside.AwaitDeleted(ctx, t, volume)
		t.Observe("the backend's volume is removed although its object was deleted first")
	})
