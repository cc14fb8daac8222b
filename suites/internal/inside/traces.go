package inside

import (
	"context"
	"regexp"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/kube/disturbance"
	"github.com/claimcheck/claimcheck/internal/node"
)

// Traces finds what a node holds of a volume. It needs "nodeAccess".
type Traces struct {
	node  Node
	names []string
	pod   string
}

// TracesOf is called while the pod uses the volume, and sees that the search finds it.
func TracesOf(ctx context.Context, pod *fixtures.Pod, volume *fixtures.Volume) Traces {
	GinkgoHelper()
	traces := NamesOf(ctx, pod, volume)
	Expect(fixtures.Now(ctx, traces.InKubelet)).NotTo(BeEmpty(), "the node should show a volume that is in use")
	return traces
}

// NamesOf is TracesOf for a volume that the pod's node need not show.
func NamesOf(ctx context.Context, pod *fixtures.Pod, volume *fixtures.Volume) Traces {
	GinkgoHelper()
	return Traces{node: NodeOf(ctx, pod), names: node.NamesInPaths(volume.Name, fixtures.Now(ctx, volume.Get).Spec), pod: string(pod.UID)}
}

func (t Traces) find(ctx context.Context, where *regexp.Regexp) ([]string, error) {
	found, err := t.node.Traces(ctx, t.names)
	disturbance.NoteError(err)
	return slices.DeleteFunc(found, func(line string) bool { return !where.MatchString(line) }), err
}

// InKubelet lists the volume's mounts, devices and folders at the paths that the kubelet gives to a driver.
func (t Traces) InKubelet(ctx context.Context) ([]string, error) {
	return t.find(ctx, regexp.MustCompile(KubeletDir+`/(pods|plugins/kubernetes\.io)/`))
}

// Mounted lists the volume's mounts and devices anywhere in the kubelet's folder.
func (t Traces) Mounted(ctx context.Context) ([]string, error) {
	return t.find(ctx, regexp.MustCompile(`^(mount|device) .*`+KubeletDir))
}

// OfPod lists what the pod alone has of the volume.
func (t Traces) OfPod(ctx context.Context) ([]string, error) {
	return t.find(ctx, regexp.MustCompile(t.pod))
}

// Anywhere lists the driver's own mounts and devices too. A driver that keeps volumes on the node may hold those until the deletion.
func (t Traces) Anywhere(ctx context.Context) ([]string, error) {
	return t.find(ctx, regexp.MustCompile(""))
}

// ExpectReleased waits until the node has let go of a volume that no pod uses.
func (t Traces) ExpectReleased(ctx context.Context) {
	GinkgoHelper()
	fixtures.Await(ctx, t.InKubelet).Should(BeEmpty(), "the node should let go of a volume after its last pod")
}

// ExpectGone fails if the node keeps anything of a volume that it has released, and that was deleted since.
func (t Traces) ExpectGone(ctx context.Context) {
	GinkgoHelper()
	// Every call has returned by now, so only the kernel's own closing of a device is waited for.
	fixtures.Await(ctx, t.Anywhere).WithTimeout(Cluster(ctx).Scale.Of(15*time.Second)).Should(BeEmpty(), "the node should keep nothing of a deleted volume")
}
