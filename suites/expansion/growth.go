// Package expansion holds the specs on growing a volume while a pod uses it.
package expansion

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/claimcheck/claimcheck/fixtures"
)

const nodeExpand = "NodeExpandVolume"

// What the reference driver says when it refuses to grow a filesystem.
const (
	saysNoSecret         = "no secret"
	saysWrongCredentials = "wrong credentials"
	saysBackendDisagrees = "backend reports"
)

var (
	oldSize = resource.MustParse("1Gi")
	newSize = resource.MustParse("5Gi")
)

// growth is a claim in a running pod, with data, that a spec tries to grow.
type growth struct {
	claim   *Claim
	volume  *Volume
	backend Backend
	pod     *Pod
	data    Checksum
	// filesystem is its size before the resize.
	filesystem int64
}

func startWithData(ctx SpecContext, t *Target, class ClassOptions) growth {
	GinkgoHelper()
	By("writing to a 1Gi claim in a running pod")
	g := growth{claim: t.Claim(ctx, t.Class(ctx, class), oldSize)}
	g.volume = g.claim.Volume(ctx)
	g.backend = g.volume.Backend()
	g.pod = t.RunPod(ctx, g.claim)
	g.data = g.pod.WriteRandom(ctx)
	g.filesystem = g.pod.FilesystemSize(ctx)
	Expect(g.filesystem).To(BeNumerically("<=", oldSize.Value()), "the filesystem is larger than its claim")
	return g
}

func (g growth) resize(ctx SpecContext) {
	GinkgoHelper()
	By("patching the claim to 5Gi")
	g.claim.Resize(ctx, newSize)
	Await(ctx, g.volume.Get).Should(HaveCapacity(newSize))
	g.pod.PromptKubelet(ctx)
}

func (g growth) expectGrown(ctx SpecContext) {
	GinkgoHelper()
	By("seeing the claim and the filesystem at 5Gi, with the data intact")
	Await(ctx, g.claim.Get).Should(And(HaveFinishedResizing(), HaveCapacity(newSize)))
	Await(ctx, g.pod.Events).Should(HaveEvent("FileSystemResizeSuccessful", "MountVolume.NodeExpandVolume succeeded"))
	g.pod.ExpectFilesystemOf(ctx, newSize)
	g.pod.ExpectRoomFor(ctx, resource.MustParse("4Gi"))
	Expect(g.pod.Read(ctx)).To(Equal(g.data))
	g.pod.ExpectUndisturbed(ctx)
}

// expectRefused reads in the same pod, because a failed expansion blocks new mounts.
func (g growth) expectRefused(ctx SpecContext, because ...string) {
	GinkgoHelper()
	By("seeing the resize fail, with the size and the data unchanged")
	Await(ctx, g.pod.Events).Should(HaveEvent("VolumeResizeFailed", because...))
	Expect(Now(ctx, g.claim.Get)).To(HaveCapacity(oldSize))
	Expect(g.pod.FilesystemSize(ctx)).To(Equal(g.filesystem))
	Expect(g.pod.Read(ctx)).To(Equal(g.data))
	g.pod.ExpectUndisturbed(ctx)
}

// expectSecretDropped is what a volume that needs its secret meets before Kubernetes passes it on.
func (g growth) expectSecretDropped(ctx SpecContext) {
	GinkgoHelper()
	g.expectRefused(ctx, saysNoSecret)
	Expect(Now(ctx, g.backend.Calls)).To(PassNoSecretTo(nodeExpand))
}
