package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/driver/inspect"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/node"
)

// InBackend reports whether the driver's backend holds a volume. The target has to offer listVolumes.
func (w *Workspace) InBackend(ctx context.Context, name, handle string) (bool, error) {
	if len(w.Cluster.Config.ListVolumes) > 0 {
		listing, err := w.Cluster.ListVolumes(ctx)
		return listing.Has(handle, name), err
	} else if handle == "" {
		return false, nil
	}
	volume, err := inspect.NewClient(w.Client).Volume(ctx, handle)
	return volume != nil, err
}

// killContainers fails unless it kills one. The others may end by themselves once it has gone.
const killContainers = `killed=false
for id; do ! ctr --namespace k8s.io tasks kill --signal SIGKILL --all "$id" || killed=true; done
$killed`

func (w *Workspace) driverPods(ctx context.Context) (pods []corev1.Pod, err error) {
	for _, group := range w.Cluster.Config.DriverPods {
		found, err := w.Client.CoreV1().Pods(group.Namespace).List(ctx, metav1.ListOptions{LabelSelector: group.Selector})
		if err != nil {
			return nil, err
		}
		pods = append(pods, slices.DeleteFunc(found.Items, func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodSucceeded })...)
	}
	return pods, nil
}

// KillDriver gives the driver no chance to tidy up: it kills its containers, deletes its pods, and waits until as many new ones are ready.
// The target has to offer nodeAccess and driverPods.
func (w *Workspace) KillDriver(ctx context.Context) error {
	if !w.Cluster.Offers(capability.NodeAccess) || !w.Cluster.Offers(capability.ClusterWide) {
		return Stopped("the driver may be killed only in a cluster that claimcheck made")
	}
	old, err := w.driverPods(ctx)
	if err == nil && len(old) == 0 {
		err = errors.New("driverPods in the driver config should select the driver's pods")
	}
	for i := 0; err == nil && i < len(old); i++ {
		var ids []string
		for _, container := range old[i].Status.ContainerStatuses {
			ids = append(ids, strings.TrimPrefix(container.ContainerID, "containerd://"))
		}
		options := space.Exactly(old[i].UID)
		options.GracePeriodSeconds = new(int64(1))
		if _, err = (node.Node{Name: old[i].Spec.NodeName}).Shell(ctx, killContainers, ids...); err == nil {
			err = w.Client.CoreV1().Pods(old[i].Namespace).Delete(ctx, old[i].Name, options)
		}
	}
	if err != nil {
		return while(err, "killing the driver's pods")
	}
	_, err = await(ctx, w, w.driverPods, goal[[]corev1.Pod]{wanted: fmt.Sprintf("the driver's %d pods to come back", len(old)),
		holds: func(pods []corev1.Pod) bool {
			return len(pods) >= len(old) && !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil || !kube.PodReady(&pod) })
		},
		describe: func(pods []corev1.Pod) string {
			return kube.SummarizeList("pods", pods, func(pod corev1.Pod) string { return kube.Summarize(&pod) })
		}})
	return err
}
