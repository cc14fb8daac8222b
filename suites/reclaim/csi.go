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
	Core, func(ctx SpecContext, t *Target) {
		By("writing to a provisioned volume")
		claim := t.Claim(ctx, t.Class(ctx, ClassOptions{}), csiSize)
		volume, pod := claim.Volume(ctx), t.RunPod(ctx, claim)
		marker := "marker-" + rand.Text()
		pod.WriteText(ctx, "marker", marker)
		Expect(volume.Backend().Holds(ctx, marker)).To(BeTrue(), "the backend should hold what the pod wrote")

		By("deleting the pod and the claim")
		pod.Delete(ctx)
		claim.Delete(ctx)
		volume.AwaitGone(ctx)
		Expect(Now(ctx, volume.Backend().Get)).To(BeNil(), "the backend should have neither the volume nor its bytes")
		t.Observe("Delete removes the volume object, the backend's volume and the data")
	})

var _ = Spec("reclaim/csi-retain", "With policy Retain, a provisioned volume's data can be brought back by hand",
	Core.Slow(), func(ctx SpecContext, t *Target) {
		By("writing to a provisioned volume")
		claim := t.Claim(ctx, t.Class(ctx, ClassOptions{Retain: true}), csiSize)
		volume, pod := claim.Volume(ctx), t.RunPod(ctx, claim)
		data := pod.WriteRandom(ctx)

		By("deleting the pod and the claim, and waiting for the detach, which is all that holds a deletion back")
		pod.Delete(ctx)
		claim.Delete(ctx)
		Await(ctx, volume.Attachments).Should(BeEmpty())
		Await(ctx, volume.Get).Should(And(HavePhase(corev1.VolumeReleased), BeLive()))
		Expect(Now(ctx, volume.Backend().Get)).NotTo(BeNil(), "the backend should still have the volume")

		By("replacing the volume object with a hand-made one of the same handle")
		handMade := volume.CopyByHand(ctx)
		volume.Delete(ctx)
		Expect(t.RunPod(ctx, handMade.Claim(ctx)).Read(ctx)).To(Equal(data))
		Expect(Now(ctx, volume.Backend().Calls)).NotTo(HaveCall("DeleteVolume"))
		t.Observe("Retain keeps the volume object, the backend's volume and the data")
	})
