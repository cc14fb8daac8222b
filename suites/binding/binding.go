// Package binding holds the specs on a claim that is removed from under its pod, and on how to recover it.
package binding

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var size = resource.MustParse("1Gi")

// inUse is a provisioned volume with policy Delete, to which a running pod has written.
type inUse struct {
	claim  *Claim
	volume *Volume
	pod    *Pod
	data   Checksum
}

func startUsing(ctx SpecContext, t *Target) inUse {
	GinkgoHelper()
	var class ClassOptions
	// Another driver keeps its own stage secret, and may not know the option.
	if t.Offers(capability.ReferenceDriver) {
		class = ClassOptions{StageSecret: t.Secret(ctx), MountOptions: []string{"discard"}}
	}
	return startWith(ctx, t, class)
}

func startWith(ctx SpecContext, t *Target, class ClassOptions) (u inUse) {
	GinkgoHelper()
	By("writing to a volume with policy Delete")
	u.claim = t.Claim(ctx, t.Class(ctx, class), t.Size(size))
	u.pod = t.RunPod(ctx, u.claim)
	u.volume = u.claim.Volume(ctx)
	u.data = u.pod.WriteRandom(ctx)
	return u
}

func (u inUse) expectPodWorks(ctx SpecContext) {
	GinkgoHelper()
	Expect(u.pod.Read(ctx)).To(Equal(u.data))
	written := u.pod.WriteRandomTo(ctx, "later")
	Expect(u.pod.ReadFrom(ctx, "later")).To(Equal(written))
	u.pod.ExpectUndisturbed(ctx)
}

func (u inUse) uproot(ctx SpecContext) {
	GinkgoHelper()
	u.volume.NeedRealAttachment(ctx)
	Expect(Now(ctx, u.volume.Attachments)).To(BeAttachedTo(u.pod.Node))
	By("deleting the claim and stripping its finalizers")
	u.claim.ForceDelete(ctx)
	_, err := u.claim.Get(ctx)
	Expect(err).To(MatchError(apierrors.IsNotFound, "NotFound"), "the claim should be gone at once")
	Await(ctx, u.volume.Get).Should(HavePhase(corev1.VolumeReleased))
}

func (u inUse) misbind(ctx SpecContext) *Claim {
	GinkgoHelper()
	u.uproot(ctx)
	By("creating the claim again from its saved manifest")
	claim := u.claim.Recreate(ctx)
	Await(ctx, claim.Get).Should(HavePhase(corev1.ClaimLost))
	return claim
}

var _ = Spec("binding/stage-secret-and-options", "The stage secret and the mount options reach the driver, and the volume is attached",
	Core.Needs(Attachment, capability.Calls, capability.Staging), func(ctx SpecContext, t *Target) {
		// Any filesystem takes noatime, and not every one discard.
		secret, option := t.StageSecret(ctx), "noatime"
		reference := t.Offers(capability.ReferenceDriver)
		if reference {
			option = "discard"
		}
		u := startWith(ctx, t, ClassOptions{StageSecret: secret, MountOptions: []string{option}})

		By("reading the driver's calls, the pod's mount and the attachment")
		Expect(Now(ctx, u.volume.Backend().Calls)).To(PassSecretOnlyTo("NodeStageVolume", secret))
		Expect(Now(ctx, inside.Calls(u.volume, "NodeStageVolume"))).To(HaveEach(HaveField("MountFlags", ContainElement(option))))
		// What another driver makes of an option is for volume/mount-options to judge.
		if reference {
			Expect(u.pod.Mount(ctx).Options).To(ContainElement(option))
		}
		Expect(Now(ctx, u.volume.Attachments)).To(BeAttachedTo(u.pod.Node))
		if t.Checks(capability.Backend, inside.UnseenAttachments) {
			Expect(Now(ctx, u.volume.Backend().Get).AttachedTo).To(ConsistOf(u.pod.Node))
		}
		t.Observe("the volume is attached, staged with its secret and mounted with its options")
	})

var _ = Spec("binding/claim-in-use-is-protected", "A deleted claim stays until its pod has gone",
	Core, func(ctx SpecContext, t *Target) {
		const protection = "kubernetes.io/pvc-protection"
		u := startUsing(ctx, t)

		By("deleting the claim, and an unused one whose going shows that the protection controller has acted")
		unused := t.IdleClaim(ctx)
		u.claim.StartDeleting(ctx)
		unused.Delete(ctx)
		u.expectPodWorks(ctx)
		claim, err := u.claim.Get(ctx)
		Expect(apierrors.IsNotFound(err)).To(BeFalse(), "a claim should stay while its pod uses it, and has gone")
		Expect(claim, err).To(And(BeTerminating(protection), HavePhase(corev1.ClaimBound)))

		By("deleting the pod")
		u.pod.Delete(ctx)
		u.claim.AwaitGone(ctx)
		t.Observe("a claim in use stays Terminating, and usable, until its pod has gone")
	})

var _ = Spec("binding/attached-volume-outlives-claim", "A volume whose claim is forced away is not deleted while it is attached",
	Core.Needs(Attachment), func(ctx SpecContext, t *Target) {
		u := startUsing(ctx, t)
		u.uproot(ctx)

		By("seeing the provisioner put the deletion off")
		// Older provisioners report it as a failure.
		Await(ctx, u.volume.Events).Should(Or(
			HaveEvent("VolumeDelete", "still attached to node", u.pod.Node), HaveEvent("VolumeFailedDelete", "still attached to node", u.pod.Node)))
		u.expectPodWorks(ctx)
		u.volume.ExpectKept(ctx)
		Expect(Now(ctx, u.volume.Get)).To(And(HavePhase(corev1.VolumeReleased), BeLive()), "an attached volume should not be deleted")
		t.Observe("the Released volume is kept for as long as it is attached")
	})

var _ = Spec("binding/misbound", "A claim created again from its saved manifest is Lost",
	Core.Needs(Attachment), func(ctx SpecContext, t *Target) {
		u := startUsing(ctx, t)
		claim := u.misbind(ctx)

		Await(ctx, claim.Events).Should(HaveEvent("ClaimMisbound", "two claims are bound to the same volume, this one is bound incorrectly"))
		Expect(Now(ctx, claim.Get).Status.Capacity).To(BeEmpty())
		Expect(Now(ctx, u.volume.Get)).To(And(HavePhase(corev1.VolumeReleased), NameClaim(u.claim)))
		u.expectPodWorks(ctx)
		t.Observe("the recreated claim is Lost, and the volume still names the old one")
	})

var _ = Spec("binding/misbound-recovery", "Pointing claimRef at the new claim binds it again",
	Core.Needs(Attachment).Slow(), func(ctx SpecContext, t *Target) {
		u := startUsing(ctx, t)
		claim := u.misbind(ctx)
		rival := u.volume.ClaimByName(ctx)

		By("pointing the volume at the new claim")
		u.volume.SetClaimUID(ctx, claim.UID)
		Await(ctx, claim.Get).Should(And(HavePhase(corev1.ClaimBound), HaveCapacity(u.volume.Capacity)))
		Await(ctx, u.volume.Get).Should(And(HavePhase(corev1.VolumeBound), HaveCapacity(u.volume.Capacity), NameClaim(claim)))
		u.expectPodWorks(ctx)

		By("reading the data in a later pod")
		Expect(u.pod.Replace(ctx).Read(ctx)).To(Equal(u.data))
		t.AwaitBinder(ctx)
		Expect(Now(ctx, rival.Get)).To(HavePhase(corev1.ClaimPending))
		t.Observe("patching claimRef.uid binds the claim again, with no restart and no loss")
	})
