package expansion

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var usual = ClassOptions{UsualExpandSecret: true}

var _ = Spec("expansion/offline", "A claim grown while unused waits for the next pod, which sees the new size",
	InTheField.Needs(capability.OfflineExpansion, GrowthInThisVersion), func(ctx SpecContext, t *Target) {
		g := startWithData(ctx, t, usual)
		By("stopping the pod")
		g.pod.Delete(ctx)
		Await(ctx, g.volume.Attachments).Should(BeEmpty())

		g.request(ctx)
		// A driver may do all of the work in its backend.
		observed := "an unused claim grows at once, and the next pod sees that"
		if t.Offers(NodeExpansion) || g.wentToNode(ctx) {
			Expect(Now(ctx, g.claim.Get)).To(And(HaveCapacity(g.volume.Capacity),
				HaveField("Status.Conditions", ContainElement(HaveField("Type", corev1.PersistentVolumeClaimFileSystemResizePending)))))
			g.expectCalls(ctx, Not(HaveCall(nodeExpand)))
			observed = "an unused claim waits in FileSystemResizePending, and grows for the next pod"
		}

		By("starting the next pod")
		g.pod = t.RunPod(ctx, g.claim)
		g.expectGrown(ctx)
		t.Observe(observed)
	})

var _ = Spec("expansion/block", "A raw device grows under a running pod, and its last block can be written",
	InTheField.Needs(Expansion, BlockVolumes, GrowthInThisVersion), func(ctx SpecContext, t *Target) {
		g := startUsing(ctx, t, t.Class(ctx, usual), ClaimOptions{Block: true})
		g.resize(ctx)
		g.expectGrown(ctx)
		t.Observe("a raw device grows while its pod keeps running")
	})

var _ = Spec("expansion/repeated", "Two resizes in a row each leave a clean status",
	InTheField.Needs(Expansion, GrowthInThisVersion).Slow(), func(ctx SpecContext, t *Target) {
		g := startWithData(ctx, t, usual)
		if second := t.Size(*resource.NewQuantity(2*new(g.nextSize()).Value(), resource.BinarySI)); second.Cmp(g.nextSize()) <= 0 {
			t.Unsupported("needs room for a volume to grow twice; widen sizes in the driver config")
		}
		// The first is left to the kubelet's own resync, as a user's is. That can take 90 s, whatever the timeout scale.
		unprompted := func(ctx SpecContext) {
			g.request(ctx)
			Await(ctx, g.claim.Get).WithTimeout(inside.Cluster(ctx).Scale.AtLeast(config.UsualWait)).Should(HaveFinishedResizing())
		}
		for _, grow := range []func(SpecContext){unprompted, g.resize} {
			grow(ctx)
			g.expectGrown(ctx)
			Expect(Now(ctx, g.claim.Get).Status.AllocatedResourceStatuses).To(BeEmpty())
			g.volume, g.before = g.claim.Volume(ctx), g.sizeInPod(ctx)
		}
		g.expectGrowthOutlastsPod(ctx)
		t.Observe("two resizes in a row complete, the first with no prompting")
	})

var _ = Spec("expansion/refused", "Shrinking, and growing in a class that does not allow it, are refused and change nothing",
	InTheField.Needs(Expansion), func(ctx SpecContext, t *Target) {
		expectRefusal := func(g *growth, size resource.Quantity, saying string) {
			GinkgoHelper()
			By("patching the claim to " + size.String())
			before := Now(ctx, g.claim.Get).Spec
			Expect(g.claim.TryResize(ctx, size)).To(MatchError(ContainSubstring(saying)), "the patch should be refused with %q", saying)
			Expect(Now(ctx, g.claim.Get).Spec).To(Equal(before))
			Expect(Now(ctx, g.volume.Get)).To(HaveCapacity(g.volume.Capacity))
			g.expectUnchanged(ctx)
		}
		g := startWithData(ctx, t, usual)
		expectRefusal(g, *resource.NewQuantity(new(t.SizeWithRoom(startSize)).Value()/2, resource.BinarySI), "can not be less than")

		g = startWithData(ctx, t, ClassOptions{Change: func(class *storagev1.StorageClass) { class.AllowVolumeExpansion = new(false) }})
		expectRefusal(g, g.nextSize(), "must support resize")
		t.Observe("the API server refuses both, and the volumes are unchanged")
	})
