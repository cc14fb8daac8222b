package ops

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

// Pod is one pod, as the user of one of its volumes. Another of the same name is another Pod. All but its name are known once it runs.
type Pod struct {
	Name string
	UID  types.UID
	Node string
	// Dir is where the volume is mounted, and where commands run. Block says that the volume is the raw device at Device instead.
	Dir, Device string
	Block       bool
	ContainerID string
	w           *Workspace
	// devices are the paths of all its raw devices.
	devices []string
	fsGroup *int64
	// manifest is nil for a StatefulSet's pod.
	manifest *corev1.Pod
}

// KubeletMountWait is how long a kubelet waits for a pod's volumes. An older one does nothing else for the pod meanwhile.
const KubeletMountWait = 123 * time.Second

// Pods is the API of the namespace's pods.
func (w *Workspace) Pods() typedcorev1.PodInterface { return w.Client.CoreV1().Pods(w.Space.Name) }

// StartPod creates a pod, and does not wait for it to run.
func (w *Workspace) StartPod(ctx context.Context, options PodOptions) (*Pod, error) {
	// The scheduler backs off from a pod whose claim should be bound and is not yet.
	for _, claim := range options.claims() {
		if claim.BindsLate() {
			continue
		}
		if _, err := claim.Volume(ctx); err != nil {
			return nil, err
		}
	}
	manifest, err := w.podManifest(ctx, options)
	if err != nil {
		return nil, err
	}
	pod, err := w.createPod(ctx, manifest)
	if err != nil {
		return nil, err
	}
	for _, claim := range options.claims() {
		if claim.isBlock() {
			w.attempt(capability.Block, pod.UID, "FailedMapVolume")
		}
		if claim.inUse() {
			w.attempt(capability.MultiPod, pod.UID, "FailedMount", "FailedMapVolume")
		}
		w.users[claim.UID] = append(w.users[claim.UID], pod.UID)
	}
	return pod, nil
}

func (w *Workspace) createPod(ctx context.Context, manifest *corev1.Pod) (*Pod, error) {
	manifest.Spec.RestartPolicy = cmp.Or(manifest.Spec.RestartPolicy, corev1.RestartPolicyNever)
	decorate(&manifest.ObjectMeta, w.Cluster.Config.Workload.Metadata())
	w.awaitAdmission(ctx, manifest)
	created, err := w.Pods().Create(ctx, manifest, metav1.CreateOptions{})
	if err != nil {
		return nil, while(err, "creating pod "+manifest.Name)
	}
	w.Kept[created.UID] = "pod " + created.Name
	w.Mention(string(created.UID))
	w.attempt(w.trying, created.UID, "FailedMount", "FailedMapVolume")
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
		holds: func(pod *corev1.Pod) bool { return kube.PodReady(pod) || imageless(pod) }, hopeless: ended,
		hinderedBy: []string{"ProvisioningFailed", "FailedAttachVolume", "FailedMount", "FailedMapVolume"}})
	if err != nil {
		return err
	} else if missing := kube.MissingImage(pod); missing != "" {
		return Stopped(missing + "\nName a registry that the nodes reach with --image-registry, and its login with --image-pull-secret.")
	}
	p.UID, p.Node, p.ContainerID = pod.UID, pod.Spec.NodeName, pod.Status.ContainerStatuses[0].ContainerID
	p.w.Kept[p.UID] = "pod " + p.Name
	p.w.Mention(string(p.UID))
	p.devices, p.fsGroup = nil, cmp.Or(pod.Spec.SecurityContext, &corev1.PodSecurityContext{}).FSGroup
	container, first := pod.Spec.Containers[0], DevicePath
	for _, device := range container.VolumeDevices {
		p.devices = append(p.devices, device.DevicePath)
	}
	if !slices.Contains(p.devices, first) && len(container.VolumeMounts) > 0 {
		first = container.VolumeMounts[0].MountPath
	}
	*p = *p.At(first)
	return nil
}

// At is the running pod as the user of the folder or the raw device at a path.
func (p *Pod) At(path string) *Pod {
	view := *p
	if view.Dir, view.Device, view.Block = path, DevicePath, slices.Contains(p.devices, path); view.Block {
		view.Dir, view.Device = "/", path
	}
	return &view
}

// RestartContainer ends the pod's container, and waits until a new one runs. The pod's restart policy has to allow that.
func (p *Pod) RestartContainer(ctx context.Context) error {
	return p.StartRestarting(ctx)(ctx)
}

// StartRestarting is RestartContainer with the wait left to the caller.
func (p *Pod) StartRestarting(ctx context.Context) (await func(context.Context) error) {
	ctx, cancel := poll.Within(ctx, p.w.Cluster.Scale.Of(commandTimeout))
	defer cancel()
	// The command may die with the container, so only the pod's status tells.
	_, killErr := p.w.Client.Exec(ctx, p.w.Space.Name, p.Name, "kill", "1")
	return func(ctx context.Context) error {
		if err := p.awaitNewContainer(ctx, promiseRestart, 0); err != nil {
			return errors.Join(err, killErr)
		}
		return nil
	}
}

// AwaitRestarted waits for a new container from a kubelet that has just started.
// That of v1.25 may overlook a volume that it has mounted again, until its own wait for it has run out.
func (p *Pod) AwaitRestarted(ctx context.Context) error {
	return p.awaitNewContainer(ctx, "", KubeletMountWait)
}

func (p *Pod) awaitNewContainer(ctx context.Context, promise string, extra time.Duration) error {
	_, err := awaitStartup(ctx, p.w, p.Get, goal[*corev1.Pod]{wanted: "a new container in pod " + p.Name, promise: promise, extra: extra,
		holds: func(pod *corev1.Pod) bool {
			return kube.PodReady(pod) && pod.Status.ContainerStatuses[0].ContainerID != p.ContainerID
		}})
	if err != nil {
		return err
	}
	return p.AwaitRunning(ctx)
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
		if name := kube.ClaimOf(pod, volume); name != "" {
			found, err := p.w.Claims().Get(ctx, name, metav1.GetOptions{})
			if err != nil {
				return nil, while(err, "reading claim "+name)
			}
			p.w.users[found.UID] = append(p.w.users[found.UID], pod.UID)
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
	_, err := p.w.Pods().Patch(ctx, p.Name, types.MergePatchType, space.Prompt(p.UID), metav1.PatchOptions{})
	return while(err, "annotating pod "+p.Name)
}

// Delete deletes the pod and waits until it has gone.
func (p *Pod) Delete(ctx context.Context) error { return p.delete(ctx, nil) }

// ForceDelete removes the pod from the API server at once, without its kubelet.
func (p *Pod) ForceDelete(ctx context.Context) error { return p.delete(ctx, new(int64(0))) }

func (p *Pod) delete(ctx context.Context, grace *int64) error {
	if err := p.StartDeleting(ctx, grace); err != nil {
		return err
	}
	return p.AwaitGone(ctx)
}

// StartDeleting deletes the pod without waiting for it to go. A nil grace is the pod's own.
func (p *Pod) StartDeleting(ctx context.Context, grace *int64) error {
	options := space.Exactly(p.UID)
	options.GracePeriodSeconds = grace
	delete(p.w.Kept, p.UID)
	return while(p.w.Pods().Delete(ctx, p.Name, options), "deleting pod "+p.Name)
}

// AwaitGone waits until the pod no longer exists.
func (p *Pod) AwaitGone(ctx context.Context) error { return awaitGone(ctx, p.w, p.UID, p.Get) }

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
