package ops

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/space"
)

func (w *Workspace) noteStranded(volume *corev1.PersistentVolume, uid types.UID) {
	if volume.UID == uid && space.Provisioned(volume) && !space.OnTrial(volume) && volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain {
		w.stranded = append(w.stranded, volume)
	}
}

// RecoverStranded gives the storage of each deleted, retained volume an object again, unless it has one.
// Only through an object can the clean-up have the driver delete it.
func (w *Workspace) RecoverStranded(ctx context.Context) error {
	for len(w.stranded) > 0 {
		gone := w.stranded[0]
		all, err := w.Volumes().List(ctx, metav1.ListOptions{})
		own, ownErr := w.Space.Volumes(ctx)
		if err := errors.Join(err, ownErr); err != nil {
			return while(err, "listing the volumes")
		}
		if !slices.ContainsFunc(all.Items, func(other corev1.PersistentVolume) bool {
			// Storage that somebody else has taken up is theirs.
			foreign := !slices.ContainsFunc(own, func(volume corev1.PersistentVolume) bool { return volume.UID == other.UID })
			return other.DeletionTimestamp == nil && kube.SameStorage(gone, &other) && (foreign || space.Provisioned(&other))
		}) {
			manifest := &corev1.PersistentVolume{ObjectMeta: w.Space.Meta(w.GlobalName()), Spec: gone.Spec}
			manifest.Spec.StorageClassName = w.GlobalName()
			space.Inherit(&manifest.ObjectMeta, gone)
			if _, err := w.CreateVolume(ctx, manifest); err != nil {
				return err
			}
		}
		w.stranded = w.stranded[1:]
	}
	return nil
}
