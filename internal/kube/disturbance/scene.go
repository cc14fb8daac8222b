package disturbance

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/claimcheck/claimcheck/internal/kube"
)

// longestUnseen is how long a controller that runs may take to look at an object.
const longestUnseen = 30 * time.Second

// Scene is the cluster as a failed spec finds it.
type Scene struct {
	// Began and Now are by the cluster's clock.
	Began, Now time.Time
	// Events, Pods and Claims are those of the spec's namespace.
	Events []corev1.Event
	Pods   []corev1.Pod
	Claims []corev1.PersistentVolumeClaim
	// Kept names the pods and claims that the spec has not asked to have removed.
	Kept map[types.UID]string
	// Nodes are those that took pods when the run began.
	Nodes []corev1.Node
	// Stopped is the node that the spec may have disturbed itself.
	Stopped string
	// Yielded is the pod that the spec has had preempted.
	Yielded types.UID
	// Fills says that the spec fills a node with volumes on purpose.
	Fills bool
	// Faults are those of Kubernetes that the nodes' logs show to have struck the spec's volumes by chance.
	Faults []string
}

var (
	forbidden = regexp.MustCompile(`(?i)is forbidden|denied the request`)
	noRoom    = regexp.MustCompile(`Insufficient (cpu|memory|ephemeral-storage)|Too many pods`)
)

// Denial returns what a webhook, a policy or a quota has refused to a controller, if it has.
func Denial(events []corev1.Event) string {
	for _, event := range events {
		if denial.MatchString(event.Message) {
			return told(event)
		}
	}
	return ""
}

func told(event corev1.Event) string {
	return fmt.Sprintf("%s %s had the event %s: %s", event.InvolvedObject.Kind, event.InvolvedObject.Name, event.Reason, kube.OneLine(event.Message))
}

func (s Scene) signs() []string {
	signs := append([]string{Denial(s.Events)}, s.Faults...)
	for _, event := range s.Events {
		signs = append(signs, s.eventSign(event))
	}
	for _, node := range s.Nodes {
		signs = append(signs, s.nodeSign(node))
	}
	var live []types.UID
	for _, pod := range s.Pods {
		if signs = append(signs, s.podSign(&pod)); pod.DeletionTimestamp == nil {
			live = append(live, pod.UID)
		}
	}
	for _, claim := range s.Claims {
		if signs = append(signs, s.claimSign(claim)); claim.DeletionTimestamp == nil {
			live = append(live, claim.UID)
		}
	}
	for uid, name := range s.Kept {
		if !slices.Contains(live, uid) {
			signs = append(signs, name+" was evicted or deleted, and not by the spec")
		}
	}
	return slices.DeleteFunc(signs, func(sign string) bool { return sign == "" })
}

func (s Scene) eventSign(event corev1.Event) string {
	var counts bool
	switch event.Reason {
	case "Evicted", "Preempted", "Preempting":
		counts = event.InvolvedObject.UID != s.Yielded || s.Yielded == ""
	case "NodeNotReady", "TaintManagerEviction":
		counts = s.Stopped == ""
	case "FailedCreate":
		// Only here, since a driver that lacks a permission has itself to blame.
		counts = forbidden.MatchString(event.Message)
	case "FailedCreatePodSandBox", "NetworkNotReady":
		counts = slices.ContainsFunc(s.Pods, func(pod corev1.Pod) bool {
			return pod.UID == event.InvolvedObject.UID && pod.Status.Phase == corev1.PodPending
		})
	}
	if !counts {
		return ""
	}
	return told(event)
}

func (s Scene) podSign(pod *corev1.Pod) string {
	switch {
	case kube.MissingImage(pod) != "":
		return kube.MissingImage(pod)
	// A kubelet gives a reason only to a pod that it has evicted or refused.
	case pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "":
		return fmt.Sprintf("pod %s was %s: %s", pod.Name, pod.Status.Reason, pod.Status.Message)
	case pod.Spec.NodeName != "":
		return ""
	case len(pod.Status.Conditions) == 0 && s.Now.Sub(pod.CreationTimestamp.Time) > longestUnseen && !s.provisioning():
		return "the scheduler has not looked at pod " + pod.Name
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && (noRoom.MatchString(condition.Message) || !s.Fills && strings.Contains(condition.Message, "exceed max volume count")) {
			return fmt.Sprintf("there is no room for pod %s: %s", pod.Name, condition.Message)
		}
	}
	return ""
}

// claimSign notices a controller manager that is away. One that runs binds a claim, hands it to a provisioner, or says why not.
func (s Scene) claimSign(claim corev1.PersistentVolumeClaim) string {
	seen := claim.Spec.VolumeName != "" || claim.Annotations["volume.beta.kubernetes.io/storage-provisioner"] != "" ||
		slices.ContainsFunc(s.Events, func(event corev1.Event) bool { return event.InvolvedObject.UID == claim.UID })
	if seen || s.Now.Sub(claim.CreationTimestamp.Time) <= longestUnseen {
		return ""
	}
	return "the controller manager has not looked at claim " + claim.Name
}

// provisioning reports whether the scheduler has chosen a claim's node. It says nothing of the pod until the driver has answered.
func (s Scene) provisioning() bool {
	return slices.ContainsFunc(s.Claims, func(claim corev1.PersistentVolumeClaim) bool { return claim.Annotations[kube.SelectedNode] != "" })
}

func (s Scene) nodeSign(node corev1.Node) string {
	if node.Name == s.Stopped {
		return ""
	}
	// Any node may run the driver's controller, but only these can keep a pod from running.
	wanted := slices.ContainsFunc(s.Pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == node.Name || pod.Spec.NodeName == "" })
	if node.Spec.Unschedulable && wanted {
		return "node " + node.Name + " was cordoned"
	}
	for _, condition := range node.Status.Conditions {
		holds, changed := condition.Status == corev1.ConditionTrue, condition.LastTransitionTime.After(s.Began)
		switch condition.Type {
		case corev1.NodeReady:
			if !holds || changed {
				return "node " + node.Name + " was NotReady"
			}
		case corev1.NodeDiskPressure, corev1.NodeMemoryPressure, corev1.NodePIDPressure:
			if holds && wanted {
				return fmt.Sprintf("node %s has %s", node.Name, condition.Type)
			}
		}
	}
	return ""
}
