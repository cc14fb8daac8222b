package kube

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	groupv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumegroupsnapshot/v1"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
)

// PodReady reports whether all of a pod's containers run and are ready.
func PodReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// Summarize says in a line how far an object has come, and what holds it up.
func Summarize(object metav1.Object) string {
	switch value := object.(type) {
	case *corev1.Pod:
		return summarizePod(value)
	case *corev1.PersistentVolume:
		return summarizeVolume(value)
	case *corev1.PersistentVolumeClaim:
		return fmt.Sprintf("claim %s/%s is %s%s", value.Namespace, value.Name, ClaimState(value), ending(value))
	case *snapshotv1.VolumeSnapshot:
		if value.Status != nil && value.Status.Error != nil && value.Status.Error.Message != nil {
			return "VolumeSnapshot " + value.Name + ending(value) + " has the error: " + OneLine(*value.Status.Error.Message)
		}
	case *groupv1.VolumeGroupSnapshot:
		if value.Status != nil && value.Status.Error != nil && value.Status.Error.Message != nil {
			return "VolumeGroupSnapshot " + value.Name + ending(value) + " has the error: " + OneLine(*value.Status.Error.Message)
		}
	}
	return reflect.TypeOf(object).Elem().Name() + " " + object.GetName() + ending(object)
}

// OneLine keeps a driver's message together, so that it can be masked to its end.
func OneLine(message string) string {
	return strings.ReplaceAll(strings.TrimSpace(message), "\n", "; ")
}

func ending(object metav1.Object) string {
	if object.GetDeletionTimestamp() == nil {
		return ""
	}
	return fmt.Sprintf(", terminating behind %v", object.GetFinalizers())
}

// ClaimState leaves out names, so that the states of two claims can be compared.
func ClaimState(claim *corev1.PersistentVolumeClaim) string {
	state := fmt.Sprintf("%s with %s of %s", claim.Status.Phase, claim.Status.Capacity.Storage(), claim.Spec.Resources.Requests.Storage())
	for _, condition := range claim.Status.Conditions {
		// From 1.37 every bound claim gets this one, true or not, and at no set time.
		if condition.Type != corev1.PersistentVolumeClaimUnused {
			state += ", " + string(condition.Type)
		}
	}
	return state
}

func summarizeVolume(volume *corev1.PersistentVolume) string {
	claim := "no claim"
	if ref := volume.Spec.ClaimRef; ref != nil {
		claim = fmt.Sprintf("claim %s (UID %s)", ref.Name, cmp.Or(string(ref.UID), "unset"))
	}
	return strings.TrimSpace(fmt.Sprintf("volume %s is %s with %s, policy %s and %s%s %s", volume.Name, volume.Status.Phase,
		volume.Spec.Capacity.Storage(), volume.Spec.PersistentVolumeReclaimPolicy, claim, ending(volume), OneLine(volume.Status.Message)))
}

func summarizePod(pod *corev1.Pod) string {
	parts := []string{fmt.Sprintf("pod %s/%s is %s", pod.Namespace, pod.Name, pod.Status.Phase)}
	if pod.DeletionTimestamp != nil {
		parts = append(parts, "terminating")
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status != corev1.ConditionTrue {
			parts = append(parts, "unscheduled: "+condition.Message)
		}
	}
	for _, container := range pod.Status.ContainerStatuses {
		if waiting := container.State.Waiting; waiting != nil {
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s waits: %s %s", container.Name, waiting.Reason, waiting.Message)))
		}
		if container.RestartCount > 0 {
			parts = append(parts, fmt.Sprintf("%s restarted %d times", container.Name, container.RestartCount))
		}
	}
	return strings.Join(parts, "; ")
}

// MissingImage returns the reason why one of a pod's images cannot be had, if there is one.
func MissingImage(pod *corev1.Pod) string {
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := container.State.Waiting
		if waiting != nil && slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"}, waiting.Reason) {
			return fmt.Sprintf("pod %s/%s cannot pull %s: %s", pod.Namespace, pod.Name, container.Image, waiting.Message)
		}
	}
	return ""
}

// PullPatience covers a kubelet's first three attempts to pull an image.
const PullPatience = 50 * time.Second

// TakesPods reports whether the specs' pods can be scheduled on a node.
func TakesPods(node corev1.Node, tolerations ...corev1.Toleration) bool {
	ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	tainted := slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule &&
			!slices.ContainsFunc(tolerations, func(toleration corev1.Toleration) bool {
				return toleration.ToleratesTaint(klog.Background(), &taint, false)
			})
	})
	return ready && !tainted && !node.Spec.Unschedulable && node.Status.NodeInfo.OperatingSystem != "windows"
}

// SummarizeList describes the last few of many things, a line each.
func SummarizeList[T any](title string, items []T, describe func(T) string) string {
	const most = 12
	lines := []string{fmt.Sprintf("%d %s", len(items), title)}
	for _, item := range items[max(0, len(items)-most):] {
		lines = append(lines, describe(item))
	}
	return strings.Join(lines, "\n  ")
}

// SummarizeEvent takes one line.
func SummarizeEvent(event corev1.Event) string {
	return fmt.Sprintf("%s %s (x%d): %s", event.Type, event.Reason, max(event.Count, 1), OneLine(event.Message))
}

// SummarizeEvents describes the last few events of a subject.
func SummarizeEvents(subject string, events []corev1.Event) string {
	return SummarizeList("events of "+subject, events, SummarizeEvent)
}
