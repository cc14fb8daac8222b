package upgrade

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/ops"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

// tenant is an application with a volume: it has written a tree there, and keeps writing records while it has a pod.
type tenant struct {
	t *Target
	// kind names the volume in the report.
	kind   string
	claim  *Claim
	volume *Volume
	pod    *Pod
	tree   Tree
	writer *Writer
}

// tenantsOfEachMode have a claim each, and no pod yet.
func tenantsOfEachMode(ctx SpecContext, t *Target) (tenants []*tenant) {
	GinkgoHelper()
	class := inside.ClassForPinnedPods(ctx, t)
	for _, mode := range inside.Modes(ctx, t, class) {
		tenants = append(tenants, &tenant{t: t, kind: mode.Name, claim: inside.Claim(ctx, t, class, mode.ClaimOptions)})
	}
	return tenants
}

// runOn gives each tenant a pod, unless its StatefulSet has.
func runOn(ctx SpecContext, node string, tenants ...*tenant) {
	GinkgoHelper()
	for _, each := range tenants {
		if each.pod == nil {
			each.pod = each.t.StartPod(ctx, PodOptions{Claim: each.claim, Node: node, Restarts: true})
		}
	}
	for _, each := range tenants {
		if each.pod.AwaitRunning(ctx); each.writer != nil {
			each.expectTree(ctx)
			each.writer.ResumeIn(ctx, each.pod)
			continue
		}
		each.volume, each.tree, each.writer = each.pod.Claim(ctx).Volume(ctx), each.pod.WriteTree(ctx), each.pod.StartWriter(ctx)
	}
}

func (each *tenant) expectTree(ctx SpecContext) {
	GinkgoHelper()
	each.pod.ExpectTree(ctx, each.tree, "the volume with "+each.kind+" should keep its data")
}

// audit records what the writers have been through since the last one.
func audit(ctx SpecContext, through string, tenants ...*tenant) {
	GinkgoHelper()
	for _, each := range tenants {
		each.writer.ExpectNothingLost(ctx, through+", with "+each.kind)
	}
}

// evict ends the tenants' pods, and waits until they have gone.
func evict(ctx SpecContext, tenants ...*tenant) {
	GinkgoHelper()
	for _, each := range tenants {
		each.writer.Stop(ctx)
		each.pod.StartDeleting(ctx)
	}
	for _, each := range tenants {
		each.pod.AwaitGone(ctx)
		each.pod = nil
	}
}

// drain is evict, and then waits until the node has let go of the volumes.
func drain(ctx SpecContext, tenants ...*tenant) {
	GinkgoHelper()
	var traces []inside.Traces
	for _, each := range tenants {
		traces = append(traces, inside.TracesOf(ctx, each.pod, each.volume))
	}
	evict(ctx, tenants...)
	for i, each := range tenants {
		traces[i].ExpectReleased(ctx)
		Await(ctx, each.volume.Attachments).Should(BeEmpty(), "a volume that no pod uses should be detached")
	}
}

// park is drain for volumes that are to lie idle.
func park(ctx SpecContext, tenants ...*tenant) {
	GinkgoHelper()
	drain(ctx, tenants...)
	for _, each := range tenants {
		each.writer.Rest()
	}
}

// grow doubles the tenant's volume under its pod, if the driver can.
func (each *tenant) grow(ctx SpecContext) {
	GinkgoHelper()
	t, block := each.t, each.pod.HasDevice(ctx)
	size := inside.Double(t, each.volume)
	if !t.Offers(Expansion) || !t.Offers(GrowthInThisVersion) || size.Cmp(each.volume.Capacity) <= 0 {
		t.Remark("the driver cannot grow volumes that far here, so not all growth was tried")
		return
	}
	quota := !block && each.pod.HasQuota(ctx, each.volume.Capacity)
	each.claim.Resize(ctx, size)
	inside.AwaitGrown(ctx, each.claim, each.pod, quota)
	if each.volume = each.claim.Volume(ctx); block {
		each.pod.ExpectDeviceOf(ctx, each.volume.Capacity, t.Offers(NodeExpansion))
	}
	each.expectTree(ctx)
}

// remove deletes the tenants with their volumes.
func remove(ctx SpecContext, tenants ...*tenant) {
	GinkgoHelper()
	drain(ctx, tenants...)
	for _, each := range tenants {
		each.claim.Delete(ctx)
		inside.AwaitDeleted(ctx, each.t, each.volume)
	}
}

// pastMountWait is the limit for a kubelet to act on a pod whose mount it is waiting for.
func pastMountWait(ctx SpecContext) time.Duration {
	return ops.KubeletMountWait + inside.Cluster(ctx).UsualWait()
}
