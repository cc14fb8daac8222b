package inside

import (
	"context"
	"fmt"
	"path"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/disturbance"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
)

// KubeletDir is where a kubelet keeps its pods and plugins.
const KubeletDir = "/var/lib/kubelet"

// Node reaches a node from outside the cluster. It needs NodeAccess.
type Node string

// ControlPlane is the node that runs the API server and the controller manager.
func ControlPlane(ctx context.Context) Node {
	GinkgoHelper()
	return Node(Cluster(ctx).Nodes[0])
}

// Worker is the node that can be disturbed: no controller runs there.
func Worker(ctx context.Context) Node {
	GinkgoHelper()
	return Node(Cluster(ctx).LastDriverNode())
}

// Try runs a fixed script as root. What varies goes in as arguments, and so stays text.
func (n Node) Try(ctx context.Context, script string, arguments ...string) (string, error) {
	printed, err := engine.Container(n).Exec(ctx, append([]string{"sh", "-euc", script, "sh"}, arguments...)...)
	disturbance.NoteError(err)
	return printed, err
}

// Run is Try, and fails the spec if the script fails.
func (n Node) Run(ctx context.Context, script string, arguments ...string) string {
	GinkgoHelper()
	printed, err := n.Try(ctx, script, arguments...)
	if err != nil {
		Fail(fmt.Sprintf("on node %s: %v", n, err))
	}
	return printed
}

func (n Node) linesWith(script, part string) func(context.Context) ([]string, error) {
	return func(ctx context.Context) (found []string, err error) {
		printed, err := n.Try(ctx, script)
		for line := range strings.SplitSeq(printed, "\n") {
			if strings.Contains(line, part) {
				found = append(found, line)
			}
		}
		return found, err
	}
}

// Mounts reads the node's mount points that have part in their path.
func (n Node) Mounts(part string) func(context.Context) ([]string, error) {
	return n.linesWith(`cut -d ' ' -f 2 /proc/mounts`, part)
}

// Loops reads the backing files of loop devices that have part in their path. A device may go while it is listed.
func (n Node) Loops(part string) func(context.Context) ([]string, error) {
	return n.linesWith(`cat /sys/block/loop*/loop/backing_file 2>/dev/null || true`, part)
}

// DeviceEntries reads the kubelet's links and device files for block volumes that have part in their path.
func (n Node) DeviceEntries(part string) func(context.Context) ([]string, error) {
	const dirs = KubeletDir + "/pods/*/volumeDevices " + KubeletDir + "/plugins/*/volumeDevices " + KubeletDir + "/plugins/*/csi/volumeDevices"
	return n.linesWith(`find `+dirs+` ! -type d ! -name vol_data.json 2>/dev/null || true`, part)
}

// Scratch makes a folder on the node. It goes after the spec's volumes, with the loop devices on its files.
func (n Node) Scratch(ctx context.Context, t *fixtures.Target) string {
	GinkgoHelper()
	dir := path.Join(kube.NodeScratch, t.Namespace())
	n.Undo(t, `for file in "$1"/*; do
	[ ! -f "$file" ] || losetup --noheadings --output NAME --associated "$file" | xargs -r losetup --detach
done; rm -rf --one-file-system "$1"`, dir)
	n.Run(ctx, `mkdir -p "$1"`, dir)
	return dir
}

// Undo registers a script that puts the node back once the spec's pods and volumes have gone.
func (n Node) Undo(t *fixtures.Target, script string, arguments ...string) {
	t.AfterRemoval(func(ctx context.Context) error {
		_, err := n.Try(ctx, script, arguments...)
		return err
	})
}

// WithoutKubelet stops the kubelet, calls meanwhile, and returns once the kubelet answers again.
// The spec has to be Disruptive. A timer on the node starts the kubelet even if claimcheck is killed.
func (n Node) WithoutKubelet(ctx context.Context, meanwhile func()) {
	GinkgoHelper()
	const (
		stop  = `systemd-run --quiet --collect --unit=claimcheck-kubelet --on-active=5min systemctl start kubelet; systemctl stop kubelet`
		start = `systemctl start kubelet; systemctl stop claimcheck-kubelet.timer 2>/dev/null || true`
	)
	// Registered last, so it runs before the clean-up that needs the kubelet. No interrupt may cancel it.
	DeferCleanup(func() { n.Run(context.WithoutCancel(ctx), start) })
	n.Run(context.WithoutCancel(ctx), stop)
	Expect(n.Run(ctx, `pgrep --exact kubelet || true`)).To(BeEmpty(), "the kubelet should have stopped")
	meanwhile()
	n.Run(ctx, start)
	fixtures.Await(ctx, Kubelet(ctx, string(n), "healthz")).Should(Equal("ok"))
}

// Kubelet reads a path of a kubelet's own API. It needs KubeletMetrics.
func Kubelet(ctx context.Context, node, path string) func(context.Context) (string, error) {
	GinkgoHelper()
	api := API(ctx).CoreV1().RESTClient()
	return func(ctx context.Context) (string, error) {
		text, err := api.Get().Resource("nodes").Name(node).SubResource("proxy").Suffix(path).DoRaw(ctx)
		return string(text), err
	}
}
