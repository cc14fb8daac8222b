// Package expansion holds the specs on growing a volume while a pod uses it.
package expansion

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const nodeExpand = "NodeExpandVolume"

const keepsData = "the volume should keep its data"

// What the reference driver says when it refuses to grow a filesystem.
const (
	saysNoSecret         = "no secret"
	saysWrongCredentials = "wrong credentials"
	saysBackendDisagrees = "backend reports"
)

var (
	startSize = resource.MustParse("1Gi")
	endSize   = resource.MustParse("5Gi")
)

// growth is a claim in a running pod, with data, that a spec tries to grow.
type growth struct {
	t       *Target
	claim   *Claim
	history *History
	// volume.Capacity is the size before the resize, and grown the size after it.
	volume  *Volume
	grown   resource.Quantity
	backend Backend
	pod     *Pod
	data    Tree
	block   bool
	// quota says that the size in the pod follows the volume's. before is that size before the resize.
	quota  bool
	before int64
}

func startWithData(ctx SpecContext, t *Target, class ClassOptions) *growth {
	GinkgoHelper()
	return startUsing(ctx, t, t.Class(ctx, class), ClaimOptions{})
}

func startUsing(ctx SpecContext, t *Target, class string, options ClaimOptions) *growth {
	GinkgoHelper()
	size := t.SizeWithRoom(startSize)
	By("writing to a claim of " + size.String() + " in a running pod")
	g := &growth{t: t, claim: t.ClaimWith(ctx, class, size, options), block: options.Block}
	g.pod = t.RunPod(ctx, g.claim)
	g.volume = g.claim.Volume(ctx)
	g.backend, g.history = g.volume.Backend(), g.claim.History(ctx)
	g.data = g.pod.WriteTree(ctx)
	if g.quota = g.block || g.pod.HasQuota(ctx, g.volume.Capacity); g.quota {
		g.expectSizeInPod(ctx, g.volume.Capacity)
		g.before = g.sizeInPod(ctx)
	}
	return g
}

func (g *growth) sizeInPod(ctx SpecContext) int64 {
	GinkgoHelper()
	if g.block {
		return g.pod.DeviceSize(ctx)
	}
	return g.pod.FilesystemSize(ctx)
}

func (g *growth) expectSizeInPod(ctx SpecContext, size resource.Quantity) {
	GinkgoHelper()
	if !g.block {
		g.pod.ExpectFilesystemOf(ctx, size)
		return
	}
	g.pod.ExpectDeviceOf(ctx, size, g.wentToNode(ctx))
}

// request at least doubles the volume, which a driver that rounds up may have made larger than was asked.
func (g *growth) request(ctx SpecContext) {
	GinkgoHelper()
	size := g.nextSize()
	Expect(size.Cmp(g.volume.Capacity)).To(BeNumerically(">", 0), "the driver made the volume as large as its largest size; correct sizes in the driver config")
	By("patching the claim to " + size.String())
	g.claim.Resize(ctx, size)
	Await(ctx, g.volume.Get).Should(HaveAtLeast(size))
	g.grown = *Now(ctx, g.volume.Get).Spec.Capacity.Storage()
	if g.t.Needs(NodeExpansion) && g.t.Tries(NodeExpansion) && !g.wentToNode(ctx) {
		g.t.Lacks(NodeExpansion, "the resize ended without the node")
	}
}

func (g *growth) nextSize() resource.Quantity {
	return g.t.Size(*resource.NewQuantity(max(endSize.Value(), 2*g.volume.Capacity.Value()), resource.BinarySI))
}

func (g *growth) resize(ctx SpecContext) {
	GinkgoHelper()
	g.request(ctx)
	g.pod.PromptKubelet(ctx)
}

func (g *growth) expectGrown(ctx SpecContext) {
	GinkgoHelper()
	By("seeing the new size on the claim and in the pod, with the data intact")
	g.claim.AwaitResized(ctx)
	Expect(Now(ctx, g.claim.Get)).To(HaveCapacity(g.grown))
	if g.t.Offers(NodeExpansion) && !g.block || g.wentToNode(ctx) {
		Await(ctx, g.pod.Events).Should(HaveEvent("FileSystemResizeSuccessful", "MountVolume.NodeExpandVolume succeeded"))
	}
	if g.quota {
		g.expectSizeInPod(ctx, g.grown)
		g.expectNewRoom(ctx)
	}
	g.pod.ExpectTree(ctx, g.data, keepsData)
	g.pod.ExpectUndisturbed(ctx)
}

func (g *growth) expectGrowthOutlastsPod(ctx SpecContext) {
	GinkgoHelper()
	By("staging the volume again for a new pod")
	inside.Leave(ctx, g.t, g.pod, g.volume)
	g.pod = g.t.RunPod(ctx, g.claim)
	g.pod.ExpectTree(ctx, g.data, keepsData)
	if g.quota {
		g.expectSizeInPod(ctx, g.grown)
	}
}

func (g *growth) expectNewRoom(ctx SpecContext) {
	GinkgoHelper()
	if g.block {
		last := g.grown.Value()>>20 - 1
		written := g.pod.WriteRandomAt(ctx, last)
		Expect(g.pod.ReadAt(ctx, last)).To(Equal(written))
		return
	}
	// Three quarters of what was added: the rest may go to the filesystem's metadata and reserve.
	g.pod.ExpectRoomFor(ctx, g.before+(g.pod.FilesystemSize(ctx)-g.before)/4*3, g.before)
}

func (g *growth) wentToNode(ctx SpecContext) bool {
	GinkgoHelper()
	return strings.Contains(strings.Join(g.history.States(ctx), "\n"), "FileSystemResizePending")
}

// expectRefused reads in the same pod, because a failed expansion blocks new mounts.
func (g *growth) expectRefused(ctx SpecContext, because ...string) {
	GinkgoHelper()
	By("seeing the resize fail, with the size and the data unchanged")
	Await(ctx, func(ctx context.Context) (Events, error) {
		if claim, err := g.claim.Get(ctx); err == nil && claim.Status.Capacity.Storage().Cmp(g.volume.Capacity) > 0 {
			return Events{}, StopTrying("The resize should have been refused, and the claim has grown")
		}
		return g.pod.Events(ctx)
	}).Should(HaveEvent("VolumeResizeFailed", because...))
	g.expectUnchanged(ctx)
}

func (g *growth) expectUnchanged(ctx SpecContext) {
	GinkgoHelper()
	Expect(Now(ctx, g.claim.Get)).To(HaveCapacity(g.volume.Capacity))
	if g.quota {
		Expect(g.sizeInPod(ctx)).To(Equal(g.before))
	}
	g.pod.ExpectTree(ctx, g.data, keepsData)
	g.pod.ExpectUndisturbed(ctx)
}

// isFinal reports whether the driver has refused with a code after which a kubelet may never ask again, whatever is corrected.
func (g *growth) isFinal(ctx SpecContext) bool {
	GinkgoHelper()
	final := strings.Contains(strings.Join(Now(ctx, g.pod.Events).Messages("VolumeResizeFailed"), "\n"), "code = invalidargument")
	if final {
		g.t.Remark("the driver refuses with InvalidArgument, which a kubelet need not retry, so correcting the Secret was not tried")
	}
	return final
}

// expectDriverRefuses knows the words of the reference driver alone.
func (g *growth) expectDriverRefuses(ctx SpecContext, saying string) {
	GinkgoHelper()
	if !g.t.Offers(capability.ReferenceDriver) {
		saying = "rpc error"
	}
	g.expectRefused(ctx, saying)
}

// expectSecretDropped is what a volume that needs its secret meets when Kubernetes does not pass it on.
func (g *growth) expectSecretDropped(ctx SpecContext) {
	GinkgoHelper()
	g.expectDriverRefuses(ctx, saysNoSecret)
	g.expectCalls(ctx, PassNoSecretTo(nodeExpand))
}

// expectCalls adds to what a spec has shown by other means, where the calls can be seen.
func (g *growth) expectCalls(ctx SpecContext, matcher OmegaMatcher) {
	GinkgoHelper()
	if g.t.Checks(capability.Calls, inside.UnseenCalls) {
		Expect(Now(ctx, g.backend.Calls)).To(matcher)
	}
}
