package driver

import (
	. "github.com/onsi/ginkgo/v2"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var _ = Spec("driver/clones-at-once", "Several clones of one claim, one of them larger, are complete and independent",
	AnyDriver.Needs(VolumeClones).Slow().RestsOn("CSI promises that a volume made from another starts with its data, and Kubernetes that the two are independent."),
	func(ctx SpecContext, t *Target) {
		By("writing to a claim")
		class := inside.ClassForPinnedPods(ctx, t)
		source := inside.Claim(ctx, t, class, ClaimOptions{})
		pod := t.RunPod(ctx, source)
		volume, tree := source.Volume(ctx), pod.WriteTree(ctx)
		quota := pod.HasQuota(ctx, volume.Capacity)
		inside.Leave(ctx, t, pod, volume)

		By("cloning it several times at once")
		var clones []*Claim
		for range 3 {
			clones = append(clones, t.ClaimWith(ctx, class, volume.Capacity, ClaimOptions{CloneOf: source}))
		}
		inside.Optionally(t, capability.LargerClone, "a larger clone", func() {
			claim := t.ClaimWith(ctx, class, inside.Double(t, volume), ClaimOptions{CloneOf: source})
			larger := t.RunPodOn(ctx, pod.Node, claim)
			if larger.ExpectTree(ctx, tree, "each clone should have the source's data"); quota {
				larger.ExpectFilesystemOf(ctx, claim.Volume(ctx).Capacity)
			}
			larger.WriteTree(ctx)
		})
		pod = t.RunPodWith(ctx, PodOptions{Claim: clones[0], More: clones[1:], Node: pod.Node})
		views := []*Pod{pod, pod.Other(0), pod.Other(1)}

		By("writing to each")
		var own []Tree
		for _, view := range views {
			view.ExpectTree(ctx, tree, "each clone should have the source's data")
			own = append(own, view.WriteTree(ctx))
		}
		for i, view := range views {
			view.ExpectTree(ctx, own[i], "a write to one clone should not reach another")
		}
		t.RunPodOn(ctx, pod.Node, source).ExpectTree(ctx, tree, "a write to a clone should not reach the source")
		t.Observe("clones made at once each have the source's data, and then their own")
	})
