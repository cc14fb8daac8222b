// Package stress holds the specs on many operations at once.
package stress

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

// many makes as many claims as are wanted, or as a node with a low limit can spare.
func many(ctx SpecContext, t *Target, class string, wanted int, options ClaimOptions) (claims []*Claim) {
	GinkgoHelper()
	if limit := inside.Cluster(ctx).VolumeLimit; limit > 0 && wanted > max(limit/2, 2) {
		wanted = max(limit/2, 2)
		t.Remark("the driver's limit of volumes on a node is low, so fewer were used at once")
	}
	for range wanted {
		claims = append(claims, inside.Claim(ctx, t, class, options))
	}
	return claims
}

// runAll starts a pod on each claim, and only then waits for them.
func runAll(ctx SpecContext, t *Target, claims []*Claim) (pods []*Pod) {
	GinkgoHelper()
	for _, claim := range claims {
		pods = append(pods, t.StartPod(ctx, PodOptions{Claim: claim}))
	}
	for _, pod := range pods {
		pod.AwaitRunning(ctx)
	}
	return pods
}

type deletable interface {
	StartDeleting(context.Context)
	AwaitGone(context.Context)
}

func deleteAll[T deletable](ctx SpecContext, objects []T) {
	GinkgoHelper()
	for _, object := range objects {
		object.StartDeleting(ctx)
	}
	for _, object := range objects {
		object.AwaitGone(ctx)
	}
}

func writeAll(ctx SpecContext, pods []*Pod) (trees []Tree) {
	GinkgoHelper()
	for _, pod := range pods {
		trees = append(trees, pod.WriteTree(ctx))
	}
	return trees
}

const atOnce = "CSI promises of calls for different volumes at once all that it promises of each alone."

var _ = Spec("stress/pods", "Many pods start and stop at once on their claims; all data is intact, and nothing is left",
	AnyDriver.Slow().RestsOn(atOnce), func(ctx SpecContext, t *Target) {
		By("starting a pod on each of many claims, and writing in each")
		claims := many(ctx, t, t.Class(ctx, ClassOptions{}), 6, ClaimOptions{})
		pods := runAll(ctx, t, claims)
		trees := writeAll(ctx, pods)
		var traces []inside.Traces
		for round := range 2 {
			if round > 0 {
				By("starting them all again")
				pods = runAll(ctx, t, claims)
			}
			for i, pod := range pods {
				if pod.ExpectTree(ctx, trees[i], "each pod should have its own claim's data"); t.SeesNodes() {
					traces = append(traces, inside.NamesOf(ctx, pod, claims[i].Volume(ctx)))
				}
			}
			By("stopping them all")
			deleteAll(ctx, pods)
		}
		for _, claim := range claims {
			Await(ctx, claim.Volume(ctx).Attachments).Should(BeEmpty())
		}
		for _, trace := range traces {
			trace.ExpectReleased(ctx)
		}
		if !t.SeesNodes() {
			t.Remark("the nodes cannot be seen, so only the API showed that nothing was left")
		}
		t.Observe("pods that start and stop at once each get their own data, and leave nothing")
	})

var _ = Spec("stress/provisioning", "Many claims are made and deleted at once, and the report gives their times",
	AnyDriver.Slow().RestsOn(atOnce), func(ctx SpecContext, t *Target) {
		By("making many claims, with a pod on each")
		claims := many(ctx, t, t.Class(ctx, ClassOptions{}), 8, ClaimOptions{})
		var volumes []*Volume
		expectApart := func() {
			GinkgoHelper()
			var seen []*corev1.PersistentVolume
			volumes = nil
			for _, claim := range claims {
				volume := claim.Volume(ctx)
				object := Now(ctx, volume.Get)
				if slices.ContainsFunc(seen, func(other *corev1.PersistentVolume) bool { return kube.SameStorage(object, other) }) {
					Fail("Each claim should get storage of its own, and two have " + kube.Storage(object) + ".")
				}
				seen, volumes = append(seen, object), append(volumes, volume)
			}
		}
		if !inside.Cluster(ctx).BindsLate() {
			expectApart()
		}
		pods := runAll(ctx, t, claims)
		expectApart()

		By("deleting them all")
		deleteAll(ctx, pods)
		deleteAll(ctx, claims)
		for _, volume := range volumes {
			inside.AwaitDeleted(ctx, t, volume)
		}
		t.RecordTimes(ctx, len(volumes))
		t.Observe("claims made at once each get a volume of their own, and all are deleted")
	})

var _ = Spec("stress/attributes-classes", "Many claims are made with a VolumeAttributesClass, and changed, at once",
	AnyDriver.Needs(CSIDriver, capability.Modification).OnlyWith(Feature(versions.AttributesClasses)).RestsOn(atOnce), func(ctx SpecContext, t *Target) {
		By("making claims with a class, and claims without")
		class := inside.ClassForPinnedPods(ctx, t, inside.BindAtOnce)
		first, second := inside.AttributesClasses(ctx, t)
		born, plain := many(ctx, t, class, 4, first.AtCreation()), many(ctx, t, class, 4, ClaimOptions{})
		for i := range born {
			first.ExpectOn(ctx, t, born[i])
			plain[i].Volume(ctx)
		}

		By("giving them all another")
		for _, claim := range slices.Concat(born, plain) {
			claim.SetAttributesClass(ctx, second.Name)
		}
		for _, claim := range slices.Concat(born, plain) {
			second.ExpectOn(ctx, t, claim)
		}
		t.Observe("modifications at once all take effect")
	})
