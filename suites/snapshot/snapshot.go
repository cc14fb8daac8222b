// Package snapshot holds the specs on taking, restoring and deleting snapshots.
package snapshot

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const upstream = "https://github.com/kubernetes/enhancements/issues/177"

const restoresMoment = "CSI promises that a volume made from a snapshot has the data of the moment at which that was cut."

// source is a claim to which a running pod has written.
type source struct {
	class  string
	claim  *Claim
	volume *Volume
	pod    *Pod
	data   Tree
}

func writeSource(ctx SpecContext, t *Target, options ClaimOptions) source {
	GinkgoHelper()
	By("writing to a volume")
	s := source{class: inside.ClassForPinnedPods(ctx, t)}
	s.claim = inside.Claim(ctx, t, s.class, options)
	s.pod = t.RunPod(ctx, s.claim)
	s.volume, s.data = s.claim.Volume(ctx), s.pod.WriteTree(ctx)
	return s
}

func (s source) expectRestoredIn(ctx SpecContext, pod *Pod) {
	GinkgoHelper()
	pod.ExpectTree(ctx, s.data, "the restored volume should have the data of the snapshot's moment")
}

var _ = Spec("snapshot/restore", "A claim made from a snapshot holds the data of that moment",
	ChangedIn117.Needs(VolumeSnapshots).See(upstream).
		RestsOn(restoresMoment),
	func(ctx SpecContext, t *Target) {
		s := writeSource(ctx, t, ClaimOptions{})
		By("taking a snapshot, and writing on")
		snapshot := s.claim.Snapshot(ctx)
		later := s.pod.WriteTree(ctx)

		By("restoring the snapshot beside its source")
		restored := t.RunPodOn(ctx, s.pod.Node, t.ClaimWith(ctx, s.class, s.volume.Capacity, ClaimOptions{RestoreOf: snapshot}))
		s.expectRestoredIn(ctx, restored)

		By("writing to the restored volume, which leaves the source and the snapshot alone")
		restored.WriteTree(ctx)
		s.pod.ExpectTree(ctx, later, "a write to the restored volume should not reach the source")
		s.expectRestoredIn(ctx, t.RunPod(ctx, t.ClaimWith(ctx, s.class, s.volume.Capacity, ClaimOptions{RestoreOf: snapshot})))
		t.Observe("a restored claim has the data of the snapshot's moment, and no later writes")
	})

var _ = Spec("snapshot/restore-larger", "Restored into a larger claim, the filesystem has the larger size",
	InTheField.Needs(VolumeSnapshots, capability.LargerRestore).See("https://github.com/kubernetes/kubernetes/issues/94929").
		RestsOn("CSI promises that a volume made from a snapshot has its data, and the capacity that the driver reports."),
	func(ctx SpecContext, t *Target) {
		s := writeSource(ctx, t, ClaimOptions{})
		larger := t.Size(*resource.NewQuantity(3*s.volume.Capacity.Value(), resource.BinarySI))
		if larger.Cmp(s.volume.Capacity) <= 0 {
			t.Unsupported("needs room for a larger volume; widen sizes in the driver config")
		}
		quota := s.pod.HasQuota(ctx, s.volume.Capacity)
		before, snapshot := s.pod.FilesystemSize(ctx), s.claim.Snapshot(ctx)
		// Other drivers may keep a volume for as long as it has snapshots, and a snapshot for its restores.
		independent := t.Offers(capability.ReferenceDriver)
		if independent {
			By("deleting the source")
			s.pod.Delete(ctx)
			s.claim.Delete(ctx)
			s.volume.AwaitGone(ctx)
		}

		By("restoring a snapshot into a claim of " + larger.String())
		claim := t.ClaimWith(ctx, s.class, larger, ClaimOptions{RestoreOf: snapshot})
		restored := t.RunPod(ctx, claim)
		s.expectRestoredIn(ctx, restored)
		Expect(Now(ctx, claim.Volume(ctx).Get)).To(HaveAtLeast(larger))
		observed := "a snapshot restored into a larger claim has its data, on a filesystem with no quota, whose size says nothing"
		if quota {
			observed = "a snapshot restored into a larger claim has its data, and the larger size"
			restored.ExpectFilesystemOf(ctx, claim.Volume(ctx).Capacity)
			restored.ExpectRoomFor(ctx, (before+restored.FilesystemSize(ctx))/2, before)
		}
		if independent {
			By("deleting the snapshot, and staging the restored volume again")
			snapshot.Delete(ctx)
			Await(ctx, snapshot.HasContent).Should(BeFalse())
			inside.Leave(ctx, t, restored, claim.Volume(ctx))
			s.expectRestoredIn(ctx, t.RunPod(ctx, claim))
		}
		t.Observe(observed)
	})

var _ = Spec("snapshot/deletion-policy", "Delete removes the backend's snapshot, and Retain keeps it",
	ChangedIn117.Needs(VolumeSnapshots).See(upstream).
		RestsOn("CSI promises that DeleteSnapshot releases the snapshot, and Kubernetes that Retain keeps it."),
	func(ctx SpecContext, t *Target) {
		s := writeSource(ctx, t, ClaimOptions{})
		By("taking a snapshot with each policy")
		retained, deleted := s.claim.RetainedSnapshot(ctx), s.claim.Snapshot(ctx)
		if t.Offers(capability.Backend) {
			Expect(Now(ctx, deleted.InBackend)).To(BeTrue(), "the backend should hold a snapshot that is ready")
		}

		By("deleting both, the retained one first, so that the other's going shows that the controllers have acted")
		retained.Delete(ctx)
		deleted.Delete(ctx)
		Await(ctx, deleted.HasContent).Should(BeFalse(), "Delete should remove the VolumeSnapshotContent")
		Expect(Now(ctx, retained.HasContent)).To(BeTrue(), "Retain should keep the VolumeSnapshotContent")
		if t.Offers(capability.Backend) {
			Expect(Now(ctx, deleted.InBackend)).To(BeFalse(), "Delete should remove the backend's snapshot")
			Expect(Now(ctx, retained.InBackend)).To(BeTrue(), "Retain should keep the backend's snapshot")
		} else {
			t.Remark("the backend's snapshots cannot be listed, so only their VolumeSnapshotContents were checked")
		}
		s.pod.ExpectTree(ctx, s.data, "deleting snapshots should leave their source alone")

		By("restoring the retained one, after the source has changed")
		s.pod.WriteTree(ctx)
		s.expectRestoredIn(ctx, t.RunPodOn(ctx, s.pod.Node, t.ClaimWith(ctx, s.class, s.volume.Capacity, ClaimOptions{RestoreOf: retained.Import(ctx)})))
		t.Observe("Delete removes the snapshot, and Retain keeps it")
	})
