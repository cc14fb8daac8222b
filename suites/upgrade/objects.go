package upgrade

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

// unfinished is a volume in a state that somebody will come back to after the upgrade.
type unfinished struct {
	what string
	tree Tree
	// expectKept looks at the state. finish ends it, and returns the claim that then has the tree.
	expectKept func()
	finish     func() *Claim
	// expectInPod, if set, looks at more than the tree.
	expectInPod func(*Pod)
}

func leaveReleased(ctx SpecContext, claim *Claim) unfinished {
	volume := claim.Volume(ctx)
	volume.SetPolicy(ctx, corev1.PersistentVolumeReclaimRetain)
	claim.Delete(ctx)
	return unfinished{what: "a Released volume",
		expectKept: func() {
			Await(ctx, volume.Get).Should(And(HavePhase(corev1.VolumeReleased), NameClaim(claim), BeLive()))
		},
		finish: func() *Claim {
			again := volume.Recreate(ctx).ClaimByName(ctx)
			// Until then, any claim of the class could take the volume.
			again.Volume(ctx)
			return again
		}}
}

// leaveFailed has a volume that no plugin can delete.
func leaveFailed(ctx SpecContext, t *Target) unfinished {
	volume := t.UnservedVolume(ctx, corev1.PersistentVolumeSource{NFS: &corev1.NFSVolumeSource{Server: "absent.claimcheck.invalid", Path: "/"}})
	claim := volume.Claim(ctx)
	claim.Volume(ctx)
	claim.Delete(ctx)
	return unfinished{what: "a Failed volume",
		expectKept: func() { Await(ctx, volume.Get).Should(And(HavePhase(corev1.VolumeFailed), NameClaim(claim))) },
		finish: func() *Claim {
			volume.SetPolicy(ctx, corev1.PersistentVolumeReclaimRetain)
			again := claim.RecreateFor(ctx, volume)
			volume.SetClaimUID(ctx, again.UID)
			return again
		}}
}

func leaveMisbound(ctx SpecContext, claim *Claim) unfinished {
	volume := claim.Volume(ctx)
	volume.SetPolicy(ctx, corev1.PersistentVolumeReclaimRetain)
	claim.ForceDelete(ctx)
	Await(ctx, volume.Get).Should(HavePhase(corev1.VolumeReleased))
	lost := claim.Recreate(ctx)
	return unfinished{what: "a misbound claim",
		expectKept: func() {
			Await(ctx, lost.Get).Should(HavePhase(corev1.ClaimLost))
			Expect(Now(ctx, volume.Get)).To(And(HavePhase(corev1.VolumeReleased), NameClaim(claim)))
		},
		finish: func() *Claim {
			volume.SetClaimUID(ctx, lost.UID)
			return lost
		}}
}

func leaveSnapshot(ctx SpecContext, t *Target, class string, claim *Claim) unfinished {
	snapshot := claim.Snapshot(ctx)
	return unfinished{what: "a snapshot", expectKept: func() { snapshot.AwaitReady(ctx) },
		finish: func() *Claim {
			return t.ClaimWith(ctx, class, claim.Volume(ctx).Capacity, ClaimOptions{RestoreOf: snapshot})
		}}
}

func leaveResize(ctx SpecContext, t *Target, claim *Claim, quota bool) unfinished {
	claim.Resize(ctx, inside.Double(t, claim.Volume(ctx)))
	state := kube.ClaimState(Now(ctx, claim.Get))
	if kube.FinishedResizing(Now(ctx, claim.Get)) {
		t.Remark("the driver finishes a resize without a node, so none was left pending")
	}
	return unfinished{what: "a pending resize",
		expectKept: func() {
			Expect(kube.ClaimState(Now(ctx, claim.Get))).To(Equal(state), "the resize should still wait for a pod")
		},
		finish:      func() *Claim { return claim },
		expectInPod: func(pod *Pod) { inside.AwaitGrown(ctx, claim, pod, quota) }}
}

// leaveUnfinished writes to all claims in one pod, and leaves each in its state.
func leaveUnfinished(ctx SpecContext, t *Target, node string) (all []unfinished) {
	class := inside.ClassForPinnedPods(ctx, t)
	var claims []*Claim
	for range 4 {
		claims = append(claims, inside.Claim(ctx, t, class, ClaimOptions{}))
	}
	pod := t.RunPodWith(ctx, PodOptions{More: claims, Node: node})
	var trees []Tree
	for i := range claims {
		trees = append(trees, pod.Other(i).WriteTree(ctx))
	}
	quota := pod.Other(3).HasQuota(ctx, claims[3].Volume(ctx).Capacity)
	pod.Delete(ctx)
	leave := func(i int, state func(*Claim) unfinished) {
		inside.AwaitDetached(ctx, t, claims[i].Volume(ctx))
		left := state(claims[i])
		left.tree = trees[i]
		all = append(all, left)
	}
	leave(0, func(claim *Claim) unfinished { return leaveReleased(ctx, claim) })
	leave(1, func(claim *Claim) unfinished { return leaveMisbound(ctx, claim) })
	inside.Optionally(t, VolumeSnapshots, "a snapshot", func() {
		leave(2, func(claim *Claim) unfinished { return leaveSnapshot(ctx, t, class, claim) })
	})
	if t.Checks(GrowthInThisVersion, "the driver cannot grow volumes here, so no resize was left pending") {
		inside.Optionally(t, capability.OfflineExpansion, "a pending resize", func() {
			leave(3, func(claim *Claim) unfinished { return leaveResize(ctx, t, claim, quota) })
		})
	}
	return all
}

var _ = Spec("upgrade/objects", "Released, Failed and misbound volumes, a snapshot and a pending resize keep their state, and can be repaired, restored or finished afterwards",
	AcrossUpgrade.RestsOn("Kubernetes promises that its objects outlast an upgrade, and that their volumes keep their data."), func(ctx SpecContext, t *Target) {
		node := inside.Worker(ctx).Name
		By("leaving volumes in each state")
		withData, failed := leaveUnfinished(ctx, t, node), leaveFailed(ctx, t)
		expectKept := func() {
			t.AwaitBinder(ctx)
			for _, each := range append(withData, failed) {
				By("looking at " + each.what)
				each.expectKept()
			}
		}
		expectKept()
		for upTo(ctx, target.NewControlPlane) {
			advance(ctx)
			expectKept()
		}
		through(ctx, target.NewKubelet)
		expectKept()

		By("repairing, restoring and finishing")
		failed.finish().Volume(ctx)
		var claims []*Claim
		for _, each := range withData {
			claims = append(claims, each.finish())
		}
		pod := t.RunPodWith(ctx, PodOptions{More: claims, Node: node})
		for i, each := range withData {
			if pod.Other(i).ExpectTree(ctx, each.tree, each.what+" should still have its data"); each.expectInPod != nil {
				each.expectInPod(pod.Other(i))
			}
		}
		t.Observe("each object keeps its state, and its data can be had afterwards")
	})
