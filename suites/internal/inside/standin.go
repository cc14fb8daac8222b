package inside

import (
	"context"
	"path"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/agent/standin"
	"github.com/claimcheck/claimcheck/internal/kube/space"
)

// RegistryDir is where a kubelet looks for plugins.
const RegistryDir = KubeletDir + "/plugins_registry"

// RunStandIn runs one of package standin's servers in a pod, which outlasts the spec's volumes. It needs NodeAccess.
func RunStandIn(ctx context.Context, t *fixtures.Target, options fixtures.PodOptions, arguments ...string) *fixtures.Pod {
	GinkgoHelper()
	image := Cluster(ctx).DriverImage
	options.Change = func(pod *corev1.Pod) {
		pod.Labels[space.ServerLabel] = "true"
		container := &pod.Spec.Containers[0]
		container.Image, container.Command = image, append([]string{"claimcheck", "agent", "stand-in"}, arguments...)
		if options.Inline != nil {
			container.VolumeMounts[0].MountPath = options.Inline.HostPath.Path
		}
	}
	pod := t.RunPodWith(ctx, options)
	fixtures.Await(ctx, pod.Log).Should(ContainSubstring(standin.ReadyLine))
	return pod
}

// Plugin is a stand-in that offers itself to the worker's kubelet as a CSI driver.
type Plugin struct {
	*fixtures.Pod
	Driver, Socket string
}

// RunPlugin puts a plugin's socket into a folder of the worker. The name tells a spec's plugins apart. It needs NodeAccess and ClusterWide.
func RunPlugin(ctx context.Context, t *fixtures.Target, name, dir, csiVersion string) Plugin {
	GinkgoHelper()
	plugin := Plugin{Driver: name + "." + t.Namespace(), Socket: path.Join(dir, name+"."+t.Namespace()+".sock")}
	worker := Worker(ctx)
	worker.Undo(t, `rm -f "$1"`, plugin.Socket)
	plugin.Pod = RunStandIn(ctx, t, fixtures.PodOptions{Node: worker.Name, Privileged: true,
		Inline: &corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: dir}}}, "plugin", plugin.Socket, plugin.Driver, csiVersion)
	return plugin
}

// AwaitRegistered waits until both the plugin and its node's CSINode say so.
func (p Plugin) AwaitRegistered(ctx context.Context) {
	GinkgoHelper()
	// A kubelet gets over other errors, and does not change its mind about a version.
	fixtures.Await(ctx, p.Log).Should(Or(ContainSubstring(standin.RegisteredLine), ContainSubstring("plugin validation failed")))
	Expect(fixtures.Now(ctx, p.Log)).To(ContainSubstring(standin.RegisteredLine), "the kubelet should register the plugin")
	fixtures.Await(ctx, DriversOn(ctx, p.Node)).Should(ContainElement(p.Driver))
}

// DriversOn reads the names in a node's CSINode.
func DriversOn(ctx context.Context, node string) func(context.Context) ([]string, error) {
	GinkgoHelper()
	api := API(ctx).StorageV1().CSINodes()
	return func(ctx context.Context) (names []string, err error) {
		csiNode, err := api.Get(ctx, node, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		for _, driver := range csiNode.Spec.Drivers {
			names = append(names, driver.Name)
		}
		return names, nil
	}
}
