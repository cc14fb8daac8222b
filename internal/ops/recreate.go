package ops

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/claimcheck/claimcheck/internal/kube/space"
)

// ForceDelete saves the claim's manifest as it stands, bound, then deletes the claim and strips its finalizers.
func (c *Claim) ForceDelete(ctx context.Context) error {
	saved, err := c.Get(ctx)
	if err != nil {
		return while(err, "reading claim "+c.Name)
	}
	c.original = c.manifest
	c.manifest = &corev1.PersistentVolumeClaim{ObjectMeta: c.w.Space.Meta(c.Name), Spec: saved.Spec}
	c.manifest.Annotations = saved.Annotations
	c.w.uprooted = append(c.w.uprooted, c)
	if err := c.StartDeleting(ctx); err != nil {
		return err
	}
	// If no pod uses the claim, Kubernetes may be quicker to take its finalizer off.
	if err := c.patch(ctx, `"finalizers":null`, ""); !apierrors.IsNotFound(err) {
		return while(err, "stripping the finalizers of claim "+c.Name)
	}
	return nil
}

// Recreate creates a deleted claim again from its manifest.
func (c *Claim) Recreate(ctx context.Context) (*Claim, error) {
	return c.w.createClaim(ctx, c.manifest, c.foreign)
}

// RecreateFromOriginal is Recreate from the manifest as it was first written, which names no volume.
func (c *Claim) RecreateFromOriginal(ctx context.Context) (*Claim, error) {
	return c.w.createClaim(ctx, cmp.Or(c.original, c.manifest), c.foreign)
}

// RecreateFor is Recreate with the volume's name in the manifest.
func (c *Claim) RecreateFor(ctx context.Context, volume *Volume) (*Claim, error) {
	c.manifest.Spec.VolumeName = volume.Name
	return c.Recreate(ctx)
}

// RebindUprooted mends the claims that were removed from under a pod. A pod that
// stops without its claim is detached only by a sweep that runs once a minute.
func (w *Workspace) RebindUprooted(ctx context.Context) (err error) {
	if len(w.uprooted) == 0 || errors.Is(w.Space.CheckHeld(ctx), space.ErrLost) {
		return nil
	}
	for _, old := range w.uprooted {
		err = errors.Join(err, old.rebind(ctx))
	}
	return err
}

func (c *Claim) rebind(ctx context.Context) error {
	current, err := c.Get(ctx)
	if apierrors.IsNotFound(err) {
		if _, err = c.Recreate(ctx); err == nil {
			current, err = c.Get(ctx)
		}
	}
	if err != nil || current.UID == c.UID {
		return while(err, "reading claim "+c.Name)
	}
	volumes, err := c.w.Space.Volumes(ctx)
	i := slices.IndexFunc(volumes, func(volume corev1.PersistentVolume) bool { return volume.Name == current.Spec.VolumeName })
	if err != nil || i < 0 || volumes[i].DeletionTimestamp != nil {
		return while(err, "listing the volumes")
	}
	if err := (&Volume{Name: volumes[i].Name, UID: volumes[i].UID, w: c.w}).SetClaimUID(ctx, current.UID); err != nil {
		return err
	}
	_, err = c.awaitBound(ctx)
	return err
}
