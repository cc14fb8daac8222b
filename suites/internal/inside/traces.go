package inside

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/fixtures"
)

// Traces finds what a node holds of a volume. It needs "nodeAccess".
type Traces struct {
	node Node
	// names are those by which a kubelet or a driver may call the volume in a path.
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
	traces := Traces{node: NodeOf(ctx, pod), names: []string{volume.Name}, pod: string(pod.UID)}
	if source := fixtures.Now(ctx, volume.Get).Spec.CSI; source != nil {
		traces.names = append(traces.names, fmt.Sprintf("%x", sha256.Sum256([]byte(source.VolumeHandle))))
		// A handle such as "12" would be found in everybody's paths.
		if len(source.VolumeHandle) >= 16 {
			traces.names = append(traces.names, source.VolumeHandle)
		}
	}
	return traces
}

// A device or a folder may go while it is listed. An empty staging folder is the kubelet's own, which it leaves for a driver that does not stage.
const listTraces = `k=` + KubeletDir + `
sed 's/^/mount /' /proc/self/mountinfo
cat /sys/block/loop*/loop/backing_file 2>/dev/null | sed 's/^/loop device on /'
find $k/pods/*/volumeDevices $k/plugins/*/volumeDevices $k/plugins/*/csi/volumeDevices ! -type d ! -name vol_data.json 2>/dev/null | sed 's/^/device /'
{ find $k/pods/*/volumes/*/* -prune || true; find $k/plugins/kubernetes.io/csi/*/*/globalmount -prune ! -empty || true; } 2>/dev/null | sed 's/^/folder /'`

func (t Traces) find(ctx context.Context, where *regexp.Regexp) (found []string, err error) {
	printed, err := t.node.Try(ctx, listTraces)
	for line := range strings.SplitSeq(printed, "\n") {
		if where.MatchString(line) && slices.ContainsFunc(t.names, func(name string) bool { return strings.Contains(line, name) }) {
			found = append(found, line)
		}
	}
	return found, err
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
