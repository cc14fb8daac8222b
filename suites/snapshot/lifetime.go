package snapshot

import (
	"context"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var _ = Spec("snapshot/outlives-source", "A snapshot restores after its source claim was deleted",
	AnyDriver.Needs(VolumeSnapshots, capability.IndependentSnapshots).Slow().See(upstream).
		RestsOn("CSI promises that deleting a volume either leaves its snapshots usable, or is refused."),
	func(ctx SpecContext, t *Target) {
		s := writeSource(ctx, t, ClaimOptions{})
		snapshot := s.claim.Snapshot(ctx)

		By("deleting the source")
		inside.Leave(ctx, t, s.pod, s.volume)
		s.claim.Delete(ctx)
		fate := "is deleted"
		Await(ctx, func(ctx context.Context) (bool, error) {
			if _, err := s.volume.Get(ctx); err != nil {
				fate = "is deleted"
				return true, ignoreNotFound(err)
			}
			events, err := s.volume.Events(ctx)
			fate = "is kept until its snapshots have gone"
			return slices.ContainsFunc(events.Messages("VolumeFailedDelete"), func(message string) bool { return strings.Contains(message, "rpc error") }), err
		}).Should(BeTrue(), "the driver should delete the source's volume, or refuse to")
		t.Record("A volume with snapshots", fate)

		By("restoring the snapshot")
		claim := t.ClaimWith(ctx, inside.ClassForPinnedPods(ctx, t, inside.BindLate), s.volume.Capacity, ClaimOptions{RestoreOf: snapshot})
		pod := t.StartPod(ctx, PodOptions{Claim: claim, Node: s.pod.Node})
		inside.ExpectNotRefused(ctx, claim, `code = NotFound`, "the snapshot should outlive its source")
		s.expectRestoredIn(ctx, pod.AwaitRunning(ctx))
		t.Observe("a snapshot restores after its source claim has gone")
	})

var _ = Spec("snapshot/pre-provisioned", "A retained snapshot is imported by its handle, and restores",
	AnyDriver.Needs(VolumeSnapshots).See(upstream).RestsOn("CSI promises that a snapshot's ID is all that it takes to find and restore it."),
	func(ctx SpecContext, t *Target) {
		s := writeSource(ctx, t, ClaimOptions{})
		By("taking a retained snapshot, writing on, and deleting the snapshot's objects")
		retained := s.claim.RetainedSnapshot(ctx)
		s.pod.WriteTree(ctx)
		retained.Delete(ctx)

		By("importing and restoring it")
		imported := retained.Import(ctx)
		s.expectRestoredIn(ctx, t.RunPodOn(ctx, s.pod.Node, t.ClaimWith(ctx, s.class, s.volume.Capacity, ClaimOptions{RestoreOf: imported})))
		t.Observe("a snapshot that is known only by its handle restores")
	})

var _ = Spec("snapshot/block", "A raw device is restored, and a change of mode on restore is refused unless it is allowed",
	AnyDriver.Needs(VolumeSnapshots, BlockVolumes).Slow().See("https://github.com/kubernetes/enhancements/issues/3141").RestsOn(restoresMoment),
	func(ctx SpecContext, t *Target) {
		s := writeSource(ctx, t, ClaimOptions{Block: true})
		By("taking a snapshot, writing on, and restoring it")
		snapshot := s.claim.Snapshot(ctx)
		later := s.pod.WriteTree(ctx)
		s.expectRestoredIn(ctx, t.RunPodOn(ctx, s.pod.Node, t.ClaimWith(ctx, s.class, s.volume.Capacity, ClaimOptions{RestoreOf: snapshot, Block: true})))
		s.pod.ExpectTree(ctx, later, "a restore should leave its source alone")

		By("restoring it as a filesystem, which no pod mounts")
		class := inside.ClassForPinnedPods(ctx, t, inside.BindAtOnce)
		outcome := func() (seen string) {
			GinkgoHelper()
			claim := t.ClaimWith(ctx, class, s.volume.Capacity, ClaimOptions{RestoreOf: snapshot})
			Await(ctx, func(ctx context.Context) (string, error) {
				switch failures := strings.Join(Now(ctx, claim.Events).Messages("ProvisioningFailed"), "\n"); {
				case Now(ctx, claim.Get).Status.Phase == corev1.ClaimBound:
					seen = "restored"
				case strings.Contains(failures, "modifies the mode"):
					seen = "refused by the provisioner"
				case strings.Contains(failures, "rpc error"):
					seen = "refused by the driver"
				}
				return seen, nil
			}).ShouldNot(BeEmpty(), "the claim should be bound, or get an event that says why not")
			return seen
		}
		unallowed := outcome()
		t.Record("A change of mode that was not allowed", unallowed)
		if t.Has(Feature(versions.ModeChangeGuard)) || t.Offers(capability.ReferenceDriver) {
			Expect(unallowed).To(HavePrefix("refused"), "a change of mode should be refused; see the provisioner's --prevent-volume-mode-conversion")
		}

		By("allowing that")
		snapshot.AllowModeChange(ctx)
		allowed := outcome()
		t.Record("A change of mode that was allowed", allowed)
		Expect(allowed).NotTo(HaveSuffix("provisioner"), "the provisioner should let an allowed change of mode through")
		t.Observe("a raw device is restored, and the provisioner lets its mode change where that is allowed")
	})

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
