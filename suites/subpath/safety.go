package subpath

import (
	"context"
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

// refusedContainers names those whose subpath the kubelet will not prepare.
func refusedContainers(pod *corev1.Pod) (names []string) {
	for _, status := range pod.Status.ContainerStatuses {
		if waiting := status.State.Waiting; waiting != nil && strings.Contains(waiting.Message, "subPath") {
			names = append(names, status.Name)
		}
	}
	return names
}

var _ = Spec("subpath/stays-inside", "A link in the volume that points out of it is refused as a subpath",
	AnyDriver.See("https://github.com/kubernetes/kubernetes/issues/60813").
		RestsOn("Kubernetes promises that a subPath never leads out of its volume, for which the driver has to keep a link a link."),
	func(ctx SpecContext, t *Target) {
		ways := map[string]string{"to-folder": "/etc", "to-file": "/etc/passwd", "to-nothing": "/no/such/folder", "upwards": ".."}
		By("making links that lead out of a volume, and one that stays inside")
		claim := inside.Claim(ctx, t, t.Class(ctx, ClassOptions{}), ClaimOptions{})
		pod := t.RunPod(ctx, claim)
		if _, err := pod.TryShell(ctx, `mkdir real; ln -s real within`); err != nil {
			t.Unsupported("needs a filesystem with symbolic links")
		}
		for name, target := range ways {
			pod.Shell(ctx, `ln -s "$2" "$1"`, name, target)
		}
		pod.Delete(ctx)

		By("giving each to a container as its subpath")
		pod = t.StartPod(ctx, PodOptions{Claim: claim, Change: func(pod *corev1.Pod) {
			pod.Spec.Containers[0].VolumeMounts[0].SubPath = "within"
			for name := range ways {
				container := pod.Spec.Containers[0].DeepCopy()
				container.Name, container.VolumeMounts[0].SubPath = name, name
				pod.Spec.Containers = append(pod.Spec.Containers, *container)
			}
		}})
		Await(ctx, func(ctx context.Context) (settled []string, err error) {
			current, err := pod.Get(ctx)
			if err != nil {
				return nil, err
			}
			for _, status := range current.Status.ContainerStatuses {
				if way := ways[status.Name]; status.State.Running != nil && way != "" {
					return nil, StopTrying("A link to " + way + " should be refused as a subpath, and its container runs")
				} else if status.State.Running != nil {
					settled = append(settled, status.Name+" runs")
				}
			}
			return append(settled, refusedContainers(current)...), nil
		}).Should(ConsistOf(append(slices.Collect(maps.Keys(ways)), kube.Container+" runs")), "only the container whose link stays inside should run")
		t.Observe("links that lead out of the volume are refused, and one that stays inside is followed")
	})

var _ = Spec("subpath/cleanup", "A pod goes after its subpath was deleted, and leaves nothing if it was deleted while the kubelet was down",
	AnyDriver.DisruptiveIfAllowed().RestsOn("CSI promises that NodeUnpublishVolume and NodeUnstageVolume undo all that publishing and staging did."),
	func(ctx SpecContext, t *Target) {
		class, node := inside.ClassForPinnedPods(ctx, t), inside.Worker(ctx)
		var claims []*Claim
		var pods []*Pod
		var traces []inside.Traces
		count := 1
		if t.MayDisrupt() {
			count = 3
		}
		for range count {
			claim := inside.Claim(ctx, t, class, ClaimOptions{})
			claims, pods = append(claims, claim), append(pods, t.StartPod(ctx, PodOptions{Claim: claim, Node: node.Name,
				Change: inside.Mount(corev1.VolumeMount{SubPath: "folder", MountPath: "/folder"})}))
		}
		for i, pod := range pods {
			if pod.AwaitRunning(ctx).At("/folder").WriteRandom(ctx); t.SeesNodes() {
				traces = append(traces, inside.TracesOf(ctx, pod, claims[i].Volume(ctx)))
			}
		}

		By("deleting a subpath from under its pod, and then the pod")
		pods[0].Shell(ctx, `rm -r folder`)
		pods[0].Delete(ctx)

		if t.MayDisrupt() {
			By("deleting two more while the kubelet is down, one of them by force")
			node.WithoutKubelet(ctx, func() {
				pods[1].StartDeleting(ctx)
				pods[2].ForceDelete(ctx)
			})
			pods[1].AwaitGone(ctx)
		} else {
			t.Remark("the kubelet may not be stopped here, so no pod was deleted while it was down")
		}

		By("deleting the volumes")
		for i, claim := range claims {
			volume := claim.Volume(ctx)
			if t.Checks(capability.NodeAccess, inside.UnseenNodes) {
				traces[i].ExpectReleased(ctx)
			}
			claim.Delete(ctx)
			if volume.AwaitGone(ctx); t.SeesNodes() {
				traces[i].ExpectGone(ctx)
			}
		}
		t.Observe("pods with subpaths go, and so do their volumes")
	})

var _ = Spec("subpath/no-descriptor-leak", "Making deep subpaths leaves the kubelet no open folder in the volume",
	InTheField.Needs(CSIDriver, capability.NodeAccess).SeePull(79534, 82873), func(ctx SpecContext, t *Target) {
		inside.ExpectFoldersClosed(ctx, t)
		t.Observe("the kubelet closes the folders that it makes")
	})
