package expansion

import (
	"context"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const (
	recovery          = Feature(versions.ExpansionRecovery)
	sharedResizeError = Issue(versions.SharedResizeError)
)

// tooLarge is a size that the driver should refuse. A backend that is paid for is never asked for more than its config allows for.
func tooLarge(ctx SpecContext, t *Target) resource.Quantity {
	GinkgoHelper()
	if largest := int64(inside.Cluster(ctx).Config.Sizes.Max); largest > 0 {
		return *resource.NewQuantity(2*largest, resource.BinarySI)
	}
	if !t.Offers(capability.OwnCluster) {
		t.Unsupported("needs a size that the driver refuses; set sizes.max in the driver config")
	}
	return resource.MustParse("1Pi")
}

var _ = Spec("expansion/recovers", "A request that the driver refuses as too large can be lowered, and then completes",
	AnyDriver.Needs(Expansion, GrowthInThisVersion).Follows(recovery).See("https://github.com/kubernetes/enhancements/issues/1790").
		RestsOn("Kubernetes promises that a refused resize changes nothing and can be tried with a smaller size, and CSI that the volume then has that size."),
	func(ctx SpecContext, t *Target) {
		huge := tooLarge(ctx, t)
		g := startWithData(ctx, t, usual)
		By("asking for " + huge.String())
		Expect(g.claim.TryResize(ctx, huge)).To(Succeed())
		accepted := func() bool { return Now(ctx, g.volume.Get).Spec.Capacity.Storage().Cmp(huge) >= 0 }
		Await(ctx, func(ctx context.Context) (bool, error) {
			events, err := g.claim.Events(ctx)
			return strings.Contains(strings.Join(events.Messages("VolumeResizeFailed"), "\n"), "rpc error") || accepted(), err
		}).Should(BeTrue(), "the driver should refuse the size, or accept it")
		if accepted() {
			t.Unsupported("needs a size that the driver refuses, and it accepts " + huge.String())
		}
		g.expectUnchanged(ctx)

		lower := g.nextSize()
		By("lowering the request to " + lower.String())
		refusal := g.claim.TryResize(ctx, lower)
		if !t.Has(recovery) {
			Expect(refusal).To(MatchError(ContainSubstring("can not be less than")))
			t.Observe("a request that is too large cannot be lowered")
			return
		}
		Expect(refusal).To(Succeed())
		g.resize(ctx)
		g.expectGrown(ctx)
		t.Observe("a request that is too large is lowered, and the volume grows to that")
	})

var _ = Spec("expansion/pod-replaced", "A resize completes although its pod is replaced in the middle of it",
	AnyDriver.Needs(Expansion, GrowthInThisVersion).RestsOn("CSI promises the capacity that a driver reports, whichever pod's mount finishes the growth."),
	func(ctx SpecContext, t *Target) {
		g := startWithData(ctx, t, usual)
		g.request(ctx)
		By("replacing the pod, and seeing the new size in the next one")
		g.pod.Delete(ctx)
		g.pod = t.RunPodOn(ctx, g.pod.Node, g.claim)
		inside.AwaitGrown(ctx, g.claim, g.pod, g.quota)
		g.pod.ExpectTree(ctx, g.data, keepsData)
		t.Observe("the next pod has the new size, and the data")
	})

func resizeError(claim *corev1.PersistentVolumeClaim) string {
	for _, condition := range claim.Status.Conditions {
		if strings.HasSuffix(string(condition.Type), "ResizeError") {
			return string(condition.Type) + ": " + kube.OneLine(condition.Message)
		}
	}
	return ""
}

var _ = Spec("expansion/shared", "A ReadWriteMany claim in use on two nodes grows, and keeps no error condition",
	AnyDriver.Needs(Expansion, GrowthInThisVersion, capability.ReadWriteMany, TwoNodes).BestInProfile(inside.OneZone).Meets(sharedResizeError).Slow().
		RestsOn("CSI promises that a volume which grows online does so while it is published, on however many nodes."),
	func(ctx SpecContext, t *Target) {
		By("writing to a ReadWriteMany claim that two nodes use")
		options, first, second := inside.ShareBetweenNodes(ctx, t)
		claim := options.Claim
		volume, tree := claim.Volume(ctx), first.WriteTree(ctx)
		quota := !t.Offers(capability.ReferenceDriver) && first.HasQuota(ctx, volume.Capacity)

		By("growing it")
		claim.Resize(ctx, inside.Double(t, volume))
		// A kubelet looks at a shared volume's size before it starts a pod, so a new pod on each node shows that both have.
		var newcomers []*Pod
		for _, pod := range []*Pod{first, second} {
			options.Node = pod.Node
			pod.PromptKubelet(ctx)
			newcomers = append(newcomers, t.StartPod(ctx, options))
		}
		Await(ctx, func(ctx context.Context) (bool, error) {
			current, err := claim.Get(ctx)
			return err == nil && (resizeError(current) != "" || kube.FinishedResizing(current) &&
				!slices.ContainsFunc(newcomers, func(pod *Pod) bool { return !kube.PodReady(Now(ctx, pod.Get)) })), err
		}).Should(BeTrue(), "the claim should finish growing, and new pods should start")
		if failure := resizeError(Now(ctx, claim.Get)); strings.Contains(failure, "not support") {
			t.Observe("the claim grows, and keeps an error because its driver has no node expansion")
			t.Judge(sharedResizeError, true)
			return
		} else if failure != "" {
			Fail("The claim should grow with no error, and has the condition " + failure)
		}
		for _, pod := range []*Pod{first, second} {
			inside.AwaitGrown(ctx, claim, pod, quota)
			pod.ExpectTree(ctx, tree, keepsData)
			pod.ExpectUndisturbed(ctx)
		}
		t.Observe("the claim grows under pods on two nodes, with no error left")
	})
