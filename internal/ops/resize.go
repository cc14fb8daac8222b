package ops

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/space"
)

// resizerPatience is far more than a resizer takes to mark a request as begun, however slow its driver is.
const resizerPatience = 15 * time.Second

// Resize asks for a new size, and waits until the controller has done its part and the rest is the node's.
func (c *Claim) Resize(ctx context.Context, size resource.Quantity) error {
	if err := c.AskFor(ctx, size); err != nil {
		return while(err, "patching claim "+c.Name)
	}
	kind := capability.Need(capability.OfflineExpansion)
	if c.inUse() {
		kind = capability.Expansion
	}
	// Once the controller has agreed, a refusal is a failure.
	defer func(before []attempt) { c.w.attempts = before }(c.w.attempts)
	c.w.attempt(kind, c.UID, "VolumeResizeFailed")
	_, err := awaitStartup(ctx, c.w, c.getAndRemind(), goal[*corev1.PersistentVolumeClaim]{wanted: "FileSystemResizePending, or the resize finished", promise: promiseGrow,
		hinderedBy: []string{"VolumeResizeFailed"},
		holds: func(claim *corev1.PersistentVolumeClaim) bool {
			return kube.FinishedResizing(claim) || kube.HasCondition(claim, corev1.PersistentVolumeClaimFileSystemResizePending)
		}})
	return err
}

// getAndRemind is Get, but annotates the claim once if the resizer has overlooked its request. That sidecar puts the reply to its
// own patch into its cache, even over a newer claim. It then works with the old size until the claim changes again.
func (c *Claim) getAndRemind() func(context.Context) (*corev1.PersistentVolumeClaim, error) {
	due, reminded := time.Now().Add(c.w.Cluster.Scale.Of(resizerPatience)), false
	return func(ctx context.Context) (*corev1.PersistentVolumeClaim, error) {
		claim, err := c.Get(ctx)
		if err != nil || reminded || time.Now().Before(due) || takenUp(claim) {
			return claim, err
		}
		_, err = c.w.Claims().Patch(ctx, c.Name, types.MergePatchType, space.Prompt(c.UID), metav1.PatchOptions{})
		reminded = err == nil
		return claim, err
	}
}

// takenUp says that the resizer is at work on the present request. A change of the claim would then make it start again.
func takenUp(claim *corev1.PersistentVolumeClaim) bool {
	if allocated := claim.Status.AllocatedResources.Storage(); !allocated.IsZero() {
		return allocated.Equal(*claim.Spec.Resources.Requests.Storage())
	}
	return kube.HasCondition(claim, corev1.PersistentVolumeClaimResizing)
}

// AwaitResized returns at once unless a resize is under way. It then prompts the pod's kubelet, and waits for the end.
func (c *Claim) AwaitResized(ctx context.Context, user *Pod) error {
	if claim, err := c.Get(ctx); err != nil || kube.FinishedResizing(claim) {
		return while(err, "reading claim "+c.Name)
	}
	if err := user.PromptKubelet(ctx); err != nil {
		return err
	}
	return c.AwaitResizeEnd(ctx)
}

// AwaitResizeEnd waits until the claim has the size that it asks for.
func (c *Claim) AwaitResizeEnd(ctx context.Context) error {
	_, err := awaitStartup(ctx, c.w, c.Get, goal[*corev1.PersistentVolumeClaim]{wanted: "claim " + c.Name + " to have the requested capacity, with no resize condition",
		promise: promiseResize, holds: kube.FinishedResizing, hinderedBy: []string{"VolumeResizeFailed"}})
	return err
}

// AskFor only patches the claim's size.
func (c *Claim) AskFor(ctx context.Context, size resource.Quantity) error {
	return c.patch(ctx, "", fmt.Sprintf(`"resources":{"requests":{"storage":%q}}`, size.String()))
}
