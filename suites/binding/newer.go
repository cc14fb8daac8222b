package binding

import (
	"cmp"
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const (
	retroactiveDefault = Feature(versions.RetroactiveDefault)
	phaseTime          = Feature(versions.PhaseTime)
	populators         = Feature(versions.Populators)
)

var _ = Spec("binding/retroactive-default", "A claim made while there is no default class gets the one that appears later",
	InTheField.Needs(capability.OwnCluster, ClusterWide).Alone().Follows(retroactiveDefault).See("https://github.com/kubernetes/enhancements/issues/3333"),
	func(ctx SpecContext, t *Target) {
		admit := classlessDryRun(ctx, t)
		By("making a claim that names no class")
		claim := inside.Claim(ctx, t, "", ClaimOptions{Change: new(func(claim *corev1.PersistentVolumeClaim) { claim.Spec.StorageClassName = nil })})
		classOf := func(ctx context.Context) (string, error) {
			current, err := claim.Get(ctx)
			return *cmp.Or(current.Spec.StorageClassName, new("")), err
		}
		t.AwaitBinder(ctx)
		Expect(Now(ctx, classOf)).To(BeEmpty(), "the claim should have no class while there is no default")

		By("making a class the default")
		class := newDefault(ctx, t, "default")
		Await(ctx, admit).Should(getClass(class))
		if !t.Has(retroactiveDefault) {
			// A change brings the claim before the binder again, ahead of the marker.
			_, err := inside.API(ctx).CoreV1().PersistentVolumeClaims(t.Namespace()).Patch(ctx, claim.Name, types.MergePatchType,
				space.Prompt(claim.UID), metav1.PatchOptions{})
			Expect(err).NotTo(HaveOccurred())
			t.AwaitBinder(ctx)
			Expect(Now(ctx, classOf)).To(BeEmpty(), "this version should leave the claim without a class")
			t.Observe("only new claims get the default class, and the waiting one stays Pending")
			return
		}
		Await(ctx, classOf).ShouldNot(BeEmpty(), "the waiting claim should get a class")
		Expect(Now(ctx, classOf)).To(Equal(class), "the claim should have no class but the default")
		t.RunPod(ctx, claim).WriteTree(ctx)
		t.Observe("a waiting claim gets the new default class, and a volume")
	})

var _ = Spec("binding/phase-time", "A volume's lastPhaseTransitionTime follows its phase",
	InTheField.Follows(phaseTime).See("https://github.com/kubernetes/enhancements/issues/3762"), func(ctx SpecContext, t *Target) {
		claim := inside.Claim(ctx, t, t.Class(ctx, ClassOptions{Retain: true}), ClaimOptions{})
		pod := t.RunPod(ctx, claim)
		volume := claim.Volume(ctx)
		bound := Now(ctx, volume.Get).Status.LastPhaseTransitionTime
		if !t.Has(phaseTime) {
			Expect(bound).To(BeNil(), "this version should not have the field")
			t.Observe("a volume has no time of its last change of phase")
			return
		}
		Expect(bound).NotTo(BeNil(), "a Bound volume should have the time")

		By("using the volume until the cluster's clock has moved on")
		var now time.Time
		Await(ctx, func(ctx context.Context) (time.Time, error) {
			probe := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "clock"}, Spec: Now(ctx, claim.Get).Spec}
			probe, err := inside.API(ctx).CoreV1().PersistentVolumeClaims(t.Namespace()).Create(ctx, probe, inside.DryRun)
			now = probe.CreationTimestamp.Time
			return now, err
		}).Should(BeTemporally(">", bound.Add(time.Second)))
		pod.Delete(ctx)
		Expect(Now(ctx, volume.Get).Status.LastPhaseTransitionTime.Time).To(BeTemporally("==", bound.Time), "the time should stay while the phase does")

		By("releasing it")
		claim.Delete(ctx)
		Await(ctx, volume.Get).Should(HavePhase(corev1.VolumeReleased))
		Expect(Now(ctx, volume.Get).Status.LastPhaseTransitionTime.Time).To(BeTemporally(">=", now), "the time should be that of the release")
		t.Observe("the time changes with the phase, and with nothing else")
	})

var _ = Spec("binding/populator", "A claim with a foreign dataSourceRef is left to its populator, and binds to the volume that this hands over",
	InTheField.Needs(CSIDriver).Follows(populators).See("https://github.com/kubernetes/enhancements/issues/1495").
		RestsOn("Kubernetes promises that a provisioner leaves alone a claim whose data source it does not know."),
	func(ctx SpecContext, t *Target) {
		By("making a claim with a data source of an unknown kind")
		class := inside.ClassForPinnedPods(ctx, t, inside.BindAtOnce)
		claim := inside.Claim(ctx, t, class, ClaimOptions{Change: new(func(claim *corev1.PersistentVolumeClaim) {
			claim.Spec.DataSourceRef = &corev1.TypedObjectReference{APIGroup: new("populator.claimcheck.invalid"), Kind: "Seed", Name: "seed"}
		})})
		if !t.Has(populators) {
			Expect(Now(ctx, claim.Get).Spec.DataSourceRef).To(BeNil(), "this version should drop the field")
			claim.Volume(ctx)
			t.Observe("the data source is dropped, and the claim gets an empty volume")
			return
		}

		By("filling a later claim, as a populator does")
		prime := inside.Claim(ctx, t, class, ClaimOptions{})
		pod := t.RunPod(ctx, prime)
		volume, tree := prime.Volume(ctx), pod.WriteTree(ctx)
		inside.Leave(ctx, t, pod, volume)
		Expect(Now(ctx, claim.Get)).To(HavePhase(corev1.ClaimPending), "the claim should be left to its populator")

		By("handing its volume over")
		volume.HandTo(ctx, claim)
		Expect(claim.Volume(ctx).UID).To(Equal(volume.UID))
		prime.Delete(ctx)
		t.RunPod(ctx, claim).ExpectTree(ctx, tree, "the claim should have the populator's data")
		t.Observe("the claim waits, and binds to the volume that its populator hands over")
	})
