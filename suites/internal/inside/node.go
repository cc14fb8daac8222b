package inside

import (
	"context"
	"fmt"
	"path"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/disturbance"
	"github.com/claimcheck/claimcheck/internal/node"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

// KubeletDir is where a kubelet keeps its pods and plugins.
const KubeletDir = node.KubeletDir

// Node is one that fails the spec if it cannot be reached. Its commands need "nodeAccess".
type Node struct{ node.Node }

func only(nodes node.List, which string) Node {
	GinkgoHelper()
	if len(nodes) == 0 {
		Fail("the cluster has no node " + which)
	}
	return Node{nodes[0]}
}

// NodeNamed finds a node.
func NodeNamed(ctx context.Context, name string) Node {
	GinkgoHelper()
	return only(Cluster(ctx).Nodes.Named(name), "named "+name)
}

// NodeOf is the node that a pod runs on.
func NodeOf(ctx context.Context, pod *fixtures.Pod) Node {
	GinkgoHelper()
	return NodeNamed(ctx, pod.Node)
}

// ControlPlane is the node that runs the API server and the controller manager.
func ControlPlane(ctx context.Context) Node {
	GinkgoHelper()
	return only(Cluster(ctx).Nodes.With(node.ControlPlane), "with the control plane")
}

// Worker is the node that can be disturbed: no controller runs there.
func Worker(ctx context.Context) Node { return Node{Cluster(ctx).Worker()} }

// Try runs a fixed script as root. What varies goes in as arguments, and so stays text.
func (n Node) Try(ctx context.Context, script string, arguments ...string) (string, error) {
	printed, err := n.Shell(ctx, script, arguments...)
	disturbance.NoteError(err)
	return printed, err
}

// Must fails the spec if something that was done to the node has failed.
func (n Node) Must(err error) {
	GinkgoHelper()
	if disturbance.NoteError(err); err != nil {
		Fail(fmt.Sprintf("on node %s: %v", n, err))
	}
}

// Run is Try, and fails the spec if the script fails.
func (n Node) Run(ctx context.Context, script string, arguments ...string) string {
	GinkgoHelper()
	printed, err := n.Shell(ctx, script, arguments...)
	n.Must(err)
	return printed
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
// The spec has to be Disruptive.
func (n Node) WithoutKubelet(ctx context.Context, meanwhile func()) {
	GinkgoHelper()
	n.without(ctx, n.StopKubelet, n.StartKubelet, meanwhile)
	fixtures.Await(ctx, Kubelet(ctx, n.Name, "healthz")).Should(Equal("ok"))
}

// WithoutControllerManager is WithoutKubelet for the control plane's controller manager.
func (n Node) WithoutControllerManager(ctx context.Context, meanwhile func()) {
	GinkgoHelper()
	n.without(ctx, n.StopControllerManager, n.StartControllerManager, meanwhile)
}

// WithoutPlugins takes away the sockets by which the node's CSI plugins are registered, while meanwhile runs.
func (n Node) WithoutPlugins(ctx context.Context, meanwhile func()) {
	GinkgoHelper()
	const registry = KubeletDir + "/plugins_registry"
	n.without(ctx, func(ctx context.Context) error { return n.SetAside(ctx, registry, "*") }, func(ctx context.Context) error { return n.PutBack(ctx, registry) }, meanwhile)
}

func (n Node) without(ctx context.Context, stop, start func(context.Context) error, meanwhile func()) {
	GinkgoHelper()
	uninterrupted := func(action func(context.Context) error) {
		GinkgoHelper()
		ctx, cancel := poll.Within(context.WithoutCancel(ctx), Cluster(ctx).Scale.AtLeast(config.UsualWait))
		defer cancel()
		n.Must(action(ctx))
	}
	// Registered last, so it runs before the clean-up that needs what was stopped.
	DeferCleanup(func() { uninterrupted(start) })
	uninterrupted(stop)
	meanwhile()
	uninterrupted(start)
}

// Kubelet reads a path of a kubelet's own API. It needs KubeletMetrics.
func Kubelet(ctx context.Context, name, path string) func(context.Context) (string, error) {
	GinkgoHelper()
	api := API(ctx).CoreV1().RESTClient()
	return func(ctx context.Context) (string, error) {
		text, err := api.Get().Resource("nodes").Name(name).SubResource("proxy").Suffix(path).DoRaw(ctx)
		return string(text), err
	}
}
