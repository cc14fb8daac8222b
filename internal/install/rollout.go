package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

const (
	// troublePatience lets a container that has crashed start twice more.
	troublePatience = 20 * time.Second
	// settling is how long a container has to have run. One that ends at once is ready until its kubelet has noticed.
	settling     = 4 * time.Second
	lastLogLines = int64(10)
)

// listWorkloads finds the cluster's Deployments, DaemonSets and StatefulSets.
func listWorkloads(ctx context.Context, client *kube.Client) (all []Object, err error) {
	for _, kind := range []string{"Deployment", "DaemonSet", "StatefulSet"} {
		var found unstructured.UnstructuredList
		found.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(kind + "List"))
		if err := client.Resources.List(ctx, &found); err != nil {
			return nil, err
		}
		for i := range found.Items {
			all = append(all, &found.Items[i])
		}
	}
	return all, nil
}

func runs(workload Object, pod *corev1.Pod) bool {
	// The three kinds have their selector in the same place.
	var common appsv1.ReplicaSet
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(workload.Object, &common)
	selector, err := metav1.LabelSelectorAsSelector(common.Spec.Selector)
	return err == nil && pod.Namespace == workload.GetNamespace() && selector.Matches(labels.Set(pod.Labels))
}

// rollout waits for what an installation has made, and for nothing that was there before.
type rollout struct {
	client  *kube.Client
	earlier []Object
	// pullPatience is zero behind the seal, where no second attempt could do better.
	patience, pullPatience time.Duration
	// firstSeen has that time for each container that has run, and each object that has been in trouble, by their IDs.
	firstSeen map[string]time.Time
}

func (s Site) beginRollout(ctx context.Context) (r rollout, err error) {
	r = rollout{client: s.Client, patience: s.Stretch(troublePatience), firstSeen: map[string]time.Time{}}
	if s.Open {
		r.pullPatience = s.Stretch(kube.PullPatience)
	}
	r.earlier, err = listWorkloads(ctx, s.Client)
	return r, err
}

func (r rollout) await(ctx context.Context) error {
	return poll.Until(ctx, "the installed driver", func() error {
		workloads, workloadsErr := listWorkloads(ctx, r.client)
		pods, podsErr := r.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
		nodes, nodesErr := r.client.StorageV1().CSINodes().List(ctx, metav1.ListOptions{})
		warnings, warningsErr := r.client.CoreV1().Events("").List(ctx, metav1.ListOptions{FieldSelector: "type=Warning"})
		err := errors.Join(workloadsErr, podsErr, nodesErr, warningsErr)
		if err != nil {
			return err
		}
		for _, pod := range pods.Items {
			_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
			if !static && space.Owner(&pod) == "" && pod.Status.Phase != corev1.PodSucceeded && !slices.ContainsFunc(r.earlier, func(w Object) bool { return runs(w, &pod) }) {
				err = errors.Join(err, r.checkPod(ctx, &pod, warnings.Items), checkRegistered(&pod, nodes.Items))
			}
		}
		for _, w := range workloads {
			if !slices.ContainsFunc(r.earlier, func(earlier Object) bool { return earlier.GetUID() == w.GetUID() }) {
				err = errors.Join(err, r.checkWorkload(w, pods.Items, warnings.Items))
			}
		}
		// Without the rest, which may only be waiting for this.
		if hopeless := (poll.Hopeless{}); errors.As(err, &hopeless) {
			return hopeless
		}
		return err
	})
}

func (r rollout) age(id string) time.Duration {
	r.firstSeen[id] = cmp.Or(r.firstSeen[id], time.Now())
	return time.Since(r.firstSeen[id])
}

// lasted is asked of an object in trouble, and reports whether that was first seen at least so long ago.
func (r rollout) lasted(object metav1.Object, patience time.Duration) bool {
	return r.age(string(object.GetUID())) >= patience
}

// checkWorkload covers the pods that do not exist yet.
func (r rollout) checkWorkload(w Object, pods []corev1.Pod, warnings []corev1.Event) error {
	state, err := status.Compute(w)
	if err != nil || state.Status == status.CurrentStatus {
		return err
	}
	err = fmt.Errorf("%s %s/%s is not ready (%s)", w.GetKind(), w.GetNamespace(), w.GetName(), state.Message)
	// A Deployment's pods are refused to its ReplicaSet, whose name starts with its own.
	refusal := lastWarning(warnings, func(event corev1.Event) bool {
		return event.Reason == "FailedCreate" && event.Namespace == w.GetNamespace() && strings.HasPrefix(event.InvolvedObject.Name, w.GetName())
	})
	if refusal != "" && !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return runs(w, &pod) }) && r.lasted(w, r.patience) {
		return poll.Hopeless{Err: fmt.Errorf("%w: %s", err, refusal)}
	}
	return err
}

func lastWarning(warnings []corev1.Event, chosen func(corev1.Event) bool) (message string) {
	for _, event := range warnings {
		if chosen(event) {
			message = event.Message
		}
	}
	return message
}

func (r rollout) checkPod(ctx context.Context, pod *corev1.Pod, warnings []corev1.Event) error {
	if kube.PodReady(pod) {
		var young error
		for _, container := range pod.Status.ContainerStatuses {
			if r.age(container.ContainerID) < settling {
				young = fmt.Errorf("pod %s/%s has only just started", pod.Namespace, pod.Name)
			}
		}
		return young
	}
	if missing := kube.MissingImage(pod); missing != "" && r.lasted(pod, r.pullPatience) {
		return poll.Hopeless{Err: fmt.Errorf("%s\nPull or build it on this machine, and give it with --load-image. In what a script installs, imagePullPolicy must not be Always", missing)}
	}
	err := errors.New(kube.Summarize(pod))
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		ended, waiting := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated), container.State.Waiting
		switch {
		case ended != nil && ended.ExitCode != 0 && container.State.Running == nil && r.lasted(pod, r.patience):
			log, _ := r.client.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{Container: container.Name, TailLines: new(lastLogLines)}).DoRaw(ctx)
			return poll.Hopeless{Err: fmt.Errorf("container %s of pod %s/%s keeps ending, with exit status %d. Its last words:\n%s",
				container.Name, pod.Namespace, pod.Name, ended.ExitCode, cmp.Or(ended.Message, strings.TrimSpace(string(log))))}
		case waiting != nil && strings.HasPrefix(waiting.Reason, "CreateContainer") && r.lasted(pod, r.patience):
			return poll.Hopeless{Err: err}
		}
	}
	// Until its volumes are mounted, a pod has no address and pulls nothing.
	stuck := lastWarning(warnings, func(event corev1.Event) bool {
		return event.InvolvedObject.UID == pod.UID && (event.Reason == "FailedScheduling" && pod.Spec.NodeName == "" || event.Reason == "FailedMount" && pod.Status.PodIP == "")
	})
	if stuck != "" && r.lasted(pod, max(r.patience, r.pullPatience)) {
		return poll.Hopeless{Err: fmt.Errorf("%w: %s", err, stuck)}
	}
	return err
}

// checkRegistered is for a pod with the kubelet's registration folder, which is ready before the kubelet has answered it.
func checkRegistered(pod *corev1.Pod, nodes []storagev1.CSINode) error {
	registered := slices.ContainsFunc(nodes, func(node storagev1.CSINode) bool { return node.Name == pod.Spec.NodeName && len(node.Spec.Drivers) > 0 })
	for _, volume := range pod.Spec.Volumes {
		if !registered && volume.HostPath != nil && strings.Contains(volume.HostPath.Path, "plugins_registry") {
			return fmt.Errorf("pod %s/%s has registered no driver on %s", pod.Namespace, pod.Name, pod.Spec.NodeName)
		}
	}
	return nil
}
