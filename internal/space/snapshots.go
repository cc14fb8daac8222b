package space

import (
	"context"
	"fmt"
	"slices"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// SnapshotClasses lists the space's snapshot classes. A space without one has no snapshots,
// and a cluster without the CRDs or a user without the permission can have made none.
func (s *Space) SnapshotClasses(ctx context.Context) ([]snapshotv1.VolumeSnapshotClass, error) {
	classes, err := s.client.Snapshots.VolumeSnapshotClasses().List(ctx, s.Owned())
	if apierrors.IsForbidden(err) {
		return nil, nil
	} else if err != nil {
		return nil, ignoreGone(err)
	}
	return classes.Items, nil
}

// SnapshotContents lists those of the space's snapshots. They inherit no label, so both their snapshot and their class have to be the space's.
func (s *Space) SnapshotContents(ctx context.Context) ([]snapshotv1.VolumeSnapshotContent, error) {
	all, err := s.client.Snapshots.VolumeSnapshotContents().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all.Items, func(content snapshotv1.VolumeSnapshotContent) bool {
		class := content.Spec.VolumeSnapshotClassName
		return content.Spec.VolumeSnapshotRef.Namespace != s.Name || class == nil || !strings.HasPrefix(*class, s.Name+"-")
	}), nil
}

// removeSnapshots leaves the classes to the last, as the sign that there may be more.
func (r Removal) removeSnapshots(ctx context.Context) error {
	return r.awaitNone(ctx, "snapshots", func(ctx context.Context) ([]string, error) {
		classes, err := r.SnapshotClasses(ctx)
		if err != nil || len(classes) == 0 {
			return nil, err
		}
		if left, err := r.condemnSnapshots(ctx); err != nil || len(left) > 0 {
			return left, err
		}
		return remove(ctx, classes, nil, r.client.Snapshots.VolumeSnapshotClasses().Delete)
	})
}

func (r Removal) condemnSnapshots(ctx context.Context) ([]string, error) {
	snapshotAPI, contentAPI := r.client.Snapshots.VolumeSnapshots(r.Name), r.client.Snapshots.VolumeSnapshotContents()
	snapshots, err := snapshotAPI.List(ctx, r.Owned())
	if err != nil {
		return nil, err
	}
	if len(snapshots.Items) > 0 {
		return remove(ctx, snapshots.Items, nil, snapshotAPI.Delete)
	}
	// What outlasts its snapshot was retained, and takes the backend's snapshot along only once it says Delete.
	contents, err := r.SnapshotContents(ctx)
	if err != nil {
		return nil, err
	}
	for _, content := range contents {
		if content.Spec.DeletionPolicy != snapshotv1.VolumeSnapshotContentDelete {
			patch := fmt.Sprintf(`{"metadata":{"uid":%q},"spec":{"deletionPolicy":"Delete"}}`, content.UID)
			if _, err := contentAPI.Patch(ctx, content.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}); ignoreGone(err) != nil {
				return nil, err
			}
		}
	}
	return remove(ctx, contents, nil, contentAPI.Delete)
}
