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

	"github.com/claimcheck/claimcheck/internal/kube"
)

// SnapshotClasses lists the space's snapshot classes. A space without one has no snapshots,
// and a cluster without the CRDs or a user without the permission can have made none.
func (s *Space) SnapshotClasses(ctx context.Context) ([]snapshotv1.VolumeSnapshotClass, error) {
	return snapshotClasses(ctx, s.client, s.Owned())
}

func snapshotClasses(ctx context.Context, client *kube.Client, options metav1.ListOptions) ([]snapshotv1.VolumeSnapshotClass, error) {
	classes, err := client.Snapshots.VolumeSnapshotClasses().List(ctx, options)
	if err != nil {
		return nil, ignoreUnavailable(err)
	}
	return classes.Items, nil
}

func allContents(ctx context.Context, client *kube.Client) ([]snapshotv1.VolumeSnapshotContent, error) {
	all, err := client.Snapshots.VolumeSnapshotContents().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, ignoreUnavailable(err)
	}
	return all.Items, nil
}

func ignoreUnavailable(err error) error {
	if apierrors.IsForbidden(err) {
		return nil
	}
	return ignoreGone(err)
}

// SnapshotContents lists those of the space's snapshots.
func (s *Space) SnapshotContents(ctx context.Context) ([]snapshotv1.VolumeSnapshotContent, error) {
	all, err := s.client.Snapshots.VolumeSnapshotContents().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return keep(ctx, all.Items, s.ownsContent)
}

func contentNamedFor(name string, content *snapshotv1.VolumeSnapshotContent) bool {
	class := content.Spec.VolumeSnapshotClassName
	return content.Spec.VolumeSnapshotRef.Namespace == name && class != nil && strings.HasPrefix(*class, name+"-")
}

func (s *Space) ownsContent(ctx context.Context, content *snapshotv1.VolumeSnapshotContent) (bool, error) {
	if !contentNamedFor(s.Name, content) {
		return false, nil
	} else if Owner(content) == s.Name {
		return true, nil
	}
	return descends(ctx, s, &content.Spec.VolumeSnapshotRef, s.client.Snapshots.VolumeSnapshots(s.Name).Get)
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
	if err := recordAll(ctx, r.Space, snapshots.Items); err != nil {
		return nil, err
	}
	if len(snapshots.Items) > 0 {
		if err := r.releaseSources(ctx, snapshots.Items); err != nil {
			return nil, err
		}
		return remove(ctx, snapshots.Items, nil, snapshotAPI.Delete)
	}
	// What outlasts its snapshot was retained, and takes the backend's snapshot along only once it says Delete.
	contents, err := r.SnapshotContents(ctx)
	if err != nil {
		return nil, err
	}
	for _, content := range contents {
		if content.Spec.DeletionPolicy != snapshotv1.VolumeSnapshotContentDelete {
			patch := PatchOf(content.UID, "", `"deletionPolicy":"Delete"`)
			if _, err := contentAPI.Patch(ctx, content.Name, types.MergePatchType, patch, metav1.PatchOptions{}); ignoreGone(err) != nil {
				return nil, err
			}
		}
	}
	return remove(ctx, contents, nil, contentAPI.Delete)
}

// sourceFinalizer keeps a snapshot while a claim is restored from it.
const sourceFinalizer = "provisioner.storage.kubernetes.io/volumesnapshot-as-source-protection"

// releaseSources takes that off once no claim is left. The provisioner does not after a restore that the driver has refused.
func (r Removal) releaseSources(ctx context.Context, snapshots []snapshotv1.VolumeSnapshot) error {
	for _, snapshot := range snapshots {
		at := slices.Index(snapshot.Finalizers, sourceFinalizer)
		if at < 0 || snapshot.DeletionTimestamp == nil {
			continue
		}
		if claims, err := r.client.CoreV1().PersistentVolumeClaims(r.Name).List(ctx, metav1.ListOptions{}); err != nil || len(claims.Items) > 0 {
			return err
		}
		patch := fmt.Sprintf(`[{"op":"test","path":"/metadata/uid","value":%q},{"op":"test","path":%[2]q,"value":%q},{"op":"remove","path":%[2]q}]`,
			snapshot.UID, fmt.Sprint("/metadata/finalizers/", at), sourceFinalizer)
		if _, err := r.client.Snapshots.VolumeSnapshots(r.Name).Patch(ctx, snapshot.Name, types.JSONPatchType, []byte(patch), metav1.PatchOptions{}); ignoreGone(err) != nil {
			return err
		}
	}
	return nil
}
