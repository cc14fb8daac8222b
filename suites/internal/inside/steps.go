package inside

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/claimcheck/claimcheck/fixtures"
)

// Size is that of a claim whose size does not matter.
func Size(t *fixtures.Target) resource.Quantity { return t.SizeWithRoom(resource.MustParse("1Gi")) }

// Claim creates a claim of that size.
func Claim(ctx context.Context, t *fixtures.Target, class string, options fixtures.ClaimOptions) *fixtures.Claim {
	GinkgoHelper()
	return t.ClaimWith(ctx, class, Size(t), options)
}

// BindAtOnce changes a class for claims that no pod will use.
func BindAtOnce(class *storagev1.StorageClass) {
	class.VolumeBindingMode = new(storagev1.VolumeBindingImmediate)
}

// BindLate changes a class for claims that should wait for their pod.
func BindLate(class *storagev1.StorageClass) {
	class.VolumeBindingMode = new(storagev1.VolumeBindingWaitForFirstConsumer)
}

// Mode is a volume mode.
type Mode struct {
	fixtures.ClaimOptions
	// Name completes "a claim with…".
	Name string
}

// Modes lists the volume modes that the driver has. If nobody has said, it tries a raw device of the class.
func Modes(ctx context.Context, t *fixtures.Target, class string) []Mode {
	GinkgoHelper()
	modes := []Mode{{Name: "a filesystem"}, {fixtures.ClaimOptions{Block: true}, "a raw device"}}
	if t.Offers(fixtures.BlockVolumes) || Optionally(t, fixtures.BlockVolumes, "raw devices", func() {
		t.RunPod(ctx, Claim(ctx, t, class, modes[1].ClaimOptions)).Delete(ctx)
	}) {
		return modes
	}
	return modes[:1]
}

// Optionally runs a part of a spec if the target has what it needs, and otherwise remarks on what was left out.
func Optionally(t *fixtures.Target, need fixtures.Need, what string, part func()) (ran bool) {
	GinkgoHelper()
	lack := t.Try(need, part)
	if lack != "" {
		t.Remark(fmt.Sprintf("not tried: %s (capabilities.%s)", what, need))
	}
	return lack == ""
}

// AwaitGrown waits until a claim that was resized has its size, and the pod too if quota says that it follows.
func AwaitGrown(ctx context.Context, claim *fixtures.Claim, pod *fixtures.Pod, quota bool) {
	GinkgoHelper()
	pod.PromptKubelet(ctx)
	claim.AwaitResized(ctx)
	if quota {
		pod.ExpectFilesystemOf(ctx, claim.Volume(ctx).Capacity)
	}
}

// Double is the largest size that the driver accepts, up to twice the volume's.
func Double(t *fixtures.Target, volume *fixtures.Volume) resource.Quantity {
	return t.Size(*resource.NewQuantity(2*volume.Capacity.Value(), resource.BinarySI))
}

// ExpectNotRefused waits until a claim is bound, and fails at once if provisioning fails with words that match the pattern.
func ExpectNotRefused(ctx context.Context, claim *fixtures.Claim, pattern, should string) {
	GinkgoHelper()
	refusal := regexp.MustCompile("(?i)" + pattern)
	fixtures.Await(ctx, func(ctx context.Context) (*corev1.PersistentVolumeClaim, error) {
		events, err := claim.Events(ctx)
		if i := slices.IndexFunc(events.Messages("ProvisioningFailed"), refusal.MatchString); err == nil && i >= 0 {
			return nil, StopTrying(should + ", and provisioning fails: " + events.Messages("ProvisioningFailed")[i])
		}
		return claim.Get(ctx)
	}).Should(fixtures.HavePhase(corev1.ClaimBound), should)
}

// Mount changes a pod so that it has a part of its first volume at another path too.
func Mount(mounts ...corev1.VolumeMount) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		for _, mount := range mounts {
			mount.Name = pod.Spec.Volumes[0].Name
			pod.Spec.Containers[0].VolumeMounts = append(pod.Spec.Containers[0].VolumeMounts, mount)
		}
	}
}

// ExpectReadOnly fails unless a write to the path, within the pod's folder, is refused for that reason.
func ExpectReadOnly(ctx context.Context, pod *fixtures.Pod, path, should string) {
	GinkgoHelper()
	_, refusal := pod.TryShell(ctx, `echo more >>"$1"`, path)
	if refusal == nil {
		Fail(should + ", and pod " + pod.Name + " can write to it")
	}
	Expect(refusal).To(MatchError(ContainSubstring("Read-only file system")), should)
}

// AwaitUnschedulable waits until the scheduler refuses a pod with one of the phrases. A pod that gets a node ends the wait.
func AwaitUnschedulable(ctx context.Context, pod *fixtures.Pod, phrases ...string) {
	GinkgoHelper()
	var refusals []OmegaMatcher
	for _, phrase := range phrases {
		refusals = append(refusals, fixtures.HaveEvent("FailedScheduling", phrase))
	}
	fixtures.Await(ctx, func(ctx context.Context) (fixtures.Events, error) {
		if placed, err := pod.Get(ctx); err == nil && placed.Spec.NodeName != "" {
			return fixtures.Events{}, StopTrying(fmt.Sprintf("pod %s is on %s, and should have had an event FailedScheduling that says %q", pod.Name, placed.Spec.NodeName, phrases))
		}
		return pod.Events(ctx)
	}).Should(Or(refusals...))
}
