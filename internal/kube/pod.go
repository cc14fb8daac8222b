package kube

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// PodReady reports whether all of a pod's containers run and are ready.
func PodReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// SummarizePod says in a line how far a pod has come, and what holds it up.
func SummarizePod(pod *corev1.Pod) string {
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
