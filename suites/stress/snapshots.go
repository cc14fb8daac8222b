package stress

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

// inUse is volumes to which one running pod has written.
type inUse struct {
	class  string
	claims []*Claim
	pod    *Pod
	trees  []Tree
}

func views(pod *Pod, count int) []*Pod {
	all := []*Pod{pod}
	for i := range count - 1 {
		all = append(all, pod.Other(i))
	}
	return all
}

func useVolumes(ctx SpecContext, t *Target, count int) (u inUse) {
	GinkgoHelper()
	By("writing to several volumes")
	u.class = inside.ClassForPinnedPods(ctx, t)
	u.claims = many(ctx, t, u.class, count, ClaimOptions{})
	u.pod = t.RunPodWith(ctx, PodOptions{Claim: u.claims[0], More: u.claims[1:]})
	u.trees = writeAll(ctx, views(u.pod, len(u.claims)))
	return u
}

// expectRestores has a snapshot for each claim in turn, as often as there are rounds. It removes what it makes.
func (u inUse) expectRestores(ctx SpecContext, t *Target, snapshots []*Snapshot) {
	GinkgoHelper()
	By("writing on, and restoring")
	later := writeAll(ctx, views(u.pod, len(u.claims)))
	for round := range slices.Chunk(snapshots, len(u.claims)) {
		var restores []*Claim
		for i, snapshot := range round {
			restores = append(restores, t.ClaimWith(ctx, u.class, u.claims[i].Volume(ctx).Capacity, ClaimOptions{RestoreOf: snapshot}))
		}
		pod := t.RunPodWith(ctx, PodOptions{Claim: restores[0], More: restores[1:], Node: u.pod.Node})
		var volumes []*Volume
		for i, view := range views(pod, len(restores)) {
			view.ExpectTree(ctx, u.trees[i], "each snapshot should have its own source's data")
			volumes = append(volumes, restores[i].Volume(ctx))
		}
		pod.Delete(ctx)
		deleteAll(ctx, restores)
		for _, volume := range volumes {
			volume.AwaitGone(ctx)
		}
	}
	for i, view := range views(u.pod, len(u.claims)) {
		view.ExpectTree(ctx, later[i], "snapshots should leave their sources alone")
	}
}

func expectAllGone(ctx SpecContext, t *Target, snapshots []*Snapshot) {
	GinkgoHelper()
	for _, snapshot := range snapshots {
		Await(ctx, snapshot.HasContent).Should(BeFalse(), "each snapshot's content should go with it")
		if t.Offers(capability.Backend) {
			snapshot.AwaitDropped(ctx)
		} else {
			t.Remark("the backend's snapshots cannot be listed, so only their VolumeSnapshotContents were seen to go")
		}
	}
}

var _ = Spec("stress/snapshots", "Many snapshots of volumes in use are taken and deleted at once; all data is intact, and nothing is left",
	AnyDriver.Needs(VolumeSnapshots).Slow().RestsOn(atOnce), func(ctx SpecContext, t *Target) {
		u := useVolumes(ctx, t, 3)
		By("taking two snapshots of each, all at once")
		var snapshots []*Snapshot
		for _, claim := range slices.Concat(u.claims, u.claims) {
			snapshots = append(snapshots, claim.StartSnapshot(ctx))
		}
		for _, snapshot := range snapshots {
			snapshot.AwaitReady(ctx)
		}
		u.expectRestores(ctx, t, snapshots)

		By("deleting them all")
		deleteAll(ctx, snapshots)
		expectAllGone(ctx, t, snapshots)
		t.Observe("snapshots taken at once each have their own source's data, and all go")
	})

var _ = Spec("stress/group-snapshots", "Several group snapshots of the same volumes are taken at once, restored and deleted",
	AnyDriver.Needs(VolumeSnapshots, capability.GroupSnapshots).Slow().RestsOn(atOnce), func(ctx SpecContext, t *Target) {
		u := useVolumes(ctx, t, 2)
		By("taking three group snapshots at once")
		class := t.GroupClass(ctx, false)
		var groups []*Group
		for range 3 {
			groups = append(groups, t.StartGroup(ctx, class, u.claims...))
		}
		var snapshots []*Snapshot
		for _, group := range groups {
			snapshots = append(snapshots, group.Members(ctx)...)
		}
		u.expectRestores(ctx, t, snapshots[:len(u.claims)])

		By("deleting them all")
		for _, group := range groups {
			group.Delete(ctx)
		}
		expectAllGone(ctx, t, snapshots)
		t.Observe("group snapshots taken at once are whole, and go with all their members")
	})
