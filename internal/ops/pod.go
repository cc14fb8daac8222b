package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/space"
)

// Pod is one pod with one volume. Another of the same name is another Pod. All but its name are known once it runs.
type Pod struct {
	Name string
	UID  types.UID
	Node string
	// Dir is where the volume is mounted, and where commands run. Block says that the volume is a raw device instead.
	Dir         string
	Block       bool
	ContainerID string
	w           *Workspace
	// manifest is nil for a StatefulSet's pod.
	manifest *corev1.Pod
}

// Pods is the API of the namespace's pods.
func (w *Workspace) Pods() typedcorev1.PodInterface { return w.Client.CoreV1().Pods(w.Space.Name) }

// StartPod creates a pod, and does not wait for it to run.
func (w *Workspace) StartPod(ctx context.Context, options PodOptions) (*Pod, error) {
	claim := options.Claim
	// The scheduler backs off from a pod whose claim should be bound and is not yet.
	if claim != nil && !claim.BindsLate() {
		if _, err := claim.Volume(ctx); err != nil {
			return nil, err
		}
	}
	manifest, err := w.podManifest(ctx, options)
	if err != nil {
		return nil, err
	}
	pod, err := w.createPod(ctx, manifest)
	if err != nil || claim == nil {
		return pod, err
	}
	if claim.isBlock() {
		w.attempt(capability.Block, pod.UID, "FailedMapVolume")
	}
	if claim.inUse() {
		w.attempt(capability.MultiPod, pod.UID, "FailedMount", "FailedMapVolume")
	}
	w.users[claim.UID] = append(w.users[claim.UID], pod.UID)
	return pod, nil
}

func (w *Workspace) createPod(ctx context.Context, manifest *corev1.Pod) (*Pod, error) {
	manifest.Spec.RestartPolicy = corev1.RestartPolicyNever
	decorate(&manifest.ObjectMeta, w.Cluster.Config.Workload.Metadata())
	w.awaitAdmission(ctx, manifest)
	created, err := w.Pods().Create(ctx, manifest, metav1.CreateOptions{})
	if err != nil {
		return nil, while(err, "creating pod "+manifest.Name)
	}
	w.Kept[created.UID] = "pod " + created.Name
	w.Mention(string(created.UID))
	return &Pod{Name: created.Name, UID: created.UID, w: w, manifest: manifest}, nil
}

// AwaitRunning waits until the pod runs.
func (p *Pod) AwaitRunning(ctx context.Context) error {
	ended := func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
	}
	var missingSince time.Time
	imageless := func(pod *corev1.Pod) bool {
		if kube.MissingImage(pod) == "" {
			return false
		}
		missingSince = cmp.Or(missingSince, time.Now())
		return time.Since(missingSince) > p.w.Cluster.Scale.Of(kube.PullPatience)
	}
	pod, err := awaitStartup(ctx, p.w, p.Get, goal[*corev1.Pod]{wanted: "pod " + p.Name + " to run", promise: promiseRun,
		holds: func(pod *corev1.Pod) bool { return kube.PodReady(pod) || imageless(pod) }, hopeless: ended})
	if err != nil {
		return err
	} else if missing := kube.MissingImage(pod); missing != "" {
		return Stopped(missing + "\nName a registry that the nodes reach with --image-registry, and its login with --image-pull-secret.")
	}
	p.UID, p.Node, p.ContainerID = pod.UID, pod.Spec.NodeName, pod.Status.ContainerStatuses[0].ContainerID
	p.w.Kept[p.UID] = "pod " + p.Name
	p.w.Mention(string(p.UID))
	container := pod.Spec.Containers[0]
	if p.Dir, p.Block = "/", len(container.VolumeDevices) > 0; !p.Block {
		p.Dir = container.VolumeMounts[0].MountPath
	}
	return nil
}

// Get reads the pod.
func (p *Pod) Get(ctx context.Context) (*corev1.Pod, error) {
	return p.w.Pods().Get(ctx, p.Name, metav1.GetOptions{})
}

// Claim finds the claim that the pod mounts.
func (p *Pod) Claim(ctx context.Context) (*Claim, error) {
	pod, err := p.Get(ctx)
	if err != nil {
		return nil, while(err, "reading pod "+p.Name)
	}
	for _, volume := range pod.Spec.Volumes {
		if source := volume.PersistentVolumeClaim; source != nil {
			found, err := p.w.Claims().Get(ctx, source.ClaimName, metav1.GetOptions{})
			if err != nil {
				return nil, while(err, "reading claim "+source.ClaimName)
			}
			manifest := &corev1.PersistentVolumeClaim{ObjectMeta: p.w.Space.Meta(found.Name), Spec: found.Spec}
			return &Claim{Name: found.Name, UID: found.UID, w: p.w, manifest: manifest}, p.w.record(ctx, found)
		}
	}
	return nil, errors.New("pod " + p.Name + " mounts no claim")
}

// PromptKubelet makes the kubelet look at the pod's volumes now rather than at its next periodic sync, a minute or more away.
// With --stock-timing it does nothing.
func (p *Pod) PromptKubelet(ctx context.Context) error {
	if p.w.Cluster.StockTiming {
		return nil
	}
	patch := space.PatchOf(p.UID, fmt.Sprintf(`"annotations":{"claimcheck.io/prompted":"%d"}`, time.Now().UnixNano()), "")
	_, err := p.w.Pods().Patch(ctx, p.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return while(err, "annotating pod "+p.Name)
}

// Delete deletes the pod and waits until it has gone.
func (p *Pod) Delete(ctx context.Context) error { return p.delete(ctx, nil) }

// ForceDelete removes the pod from the API server at once, without its kubelet.
func (p *Pod) ForceDelete(ctx context.Context) error { return p.delete(ctx, new(int64(0))) }

func (p *Pod) delete(ctx context.Context, grace *int64) error {
	options := space.Exactly(p.UID)
	options.GracePeriodSeconds = grace
	delete(p.w.Kept, p.UID)
	if err := p.w.Pods().Delete(ctx, p.Name, options); err != nil {
		return while(err, "deleting pod "+p.Name)
	}
	return awaitGone(ctx, p.w, p.UID, p.Get)
}

// Replace deletes the pod, and starts a new one of the same name.
func (p *Pod) Replace(ctx context.Context) (*Pod, error) {
	if p.manifest == nil {
		return nil, errors.New("pod " + p.Name + " belongs to a StatefulSet, which alone can replace it")
	}
	if err := p.Delete(ctx); err != nil {
		return nil, err
	}
	return p.w.createPod(ctx, p.manifest)
}
