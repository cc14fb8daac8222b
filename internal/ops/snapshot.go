package ops

import (
	"context"
	"fmt"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	typedsnapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/clientset/versioned/typed/volumesnapshot/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/claimcheck/claimcheck/internal/kube/space"
)

// Snapshot is one VolumeSnapshot that is ready to use.
type Snapshot struct {
	Name string
	// Handle is the driver's ID for it.
	Handle     string
	uid        types.UID
	w          *Workspace
	content    string
	sourceSize resource.Quantity
}

// Snapshots is the API of the namespace's snapshots.
func (w *Workspace) Snapshots() typedsnapshotv1.VolumeSnapshotInterface {
	return w.Client.Snapshots.VolumeSnapshots(w.Space.Name)
}

// Snapshot takes one, and waits until it is ready.
func (c *Claim) Snapshot(ctx context.Context, policy snapshotv1.DeletionPolicy) (*Snapshot, error) {
	w := c.w
	source, err := c.Volume(ctx)
	if err != nil {
		return nil, err
	}
	class, err := w.Client.Snapshots.VolumeSnapshotClasses().Create(uninterrupted(ctx), &snapshotv1.VolumeSnapshotClass{ObjectMeta: w.Space.Meta(w.GlobalName()),
		Driver: w.Cluster.Class.Provisioner, Parameters: w.Cluster.SnapshotParameters, DeletionPolicy: policy}, metav1.CreateOptions{})
	if err != nil {
		return nil, while(err, "creating the spec's snapshot class")
	}
	created, err := w.Snapshots().Create(ctx, &snapshotv1.VolumeSnapshot{ObjectMeta: w.Space.Meta(w.LocalName("snapshot")), Spec: snapshotv1.VolumeSnapshotSpec{
		VolumeSnapshotClassName: &class.Name, Source: snapshotv1.VolumeSnapshotSource{PersistentVolumeClaimName: &c.Name}}}, metav1.CreateOptions{})
	if err != nil {
		return nil, while(err, "creating a snapshot of claim "+c.Name)
	}
	if err := w.record(ctx, created); err != nil {
		return nil, err
	}
	s := &Snapshot{Name: created.Name, uid: created.UID, w: w, sourceSize: *source.Spec.Capacity.Storage()}
	return s, s.awaitReady(ctx)
}

func (s *Snapshot) awaitReady(ctx context.Context) error {
	ready, err := awaitStartup(ctx, s.w, s.get, goal[*snapshotv1.VolumeSnapshot]{wanted: "snapshot " + s.Name + " to be ready", promise: promiseSnapshot,
		holds: func(snapshot *snapshotv1.VolumeSnapshot) bool {
			status := snapshot.Status
			return status != nil && status.ReadyToUse != nil && *status.ReadyToUse && status.BoundVolumeSnapshotContentName != nil
		}})
	if err != nil {
		return err
	}
	s.content = *ready.Status.BoundVolumeSnapshotContentName
	content, err := s.getContent(ctx)
	if err != nil {
		return while(err, "reading the content of snapshot "+s.Name)
	} else if content.Status == nil || content.Status.SnapshotHandle == nil {
		return fmt.Errorf("snapshot %s is ready, and its content has no handle", s.Name)
	}
	s.Handle = *content.Status.SnapshotHandle
	s.w.Mention(s.Handle)
	return nil
}

func (s *Snapshot) get(ctx context.Context) (*snapshotv1.VolumeSnapshot, error) {
	return s.w.Snapshots().Get(ctx, s.Name, metav1.GetOptions{})
}

func (s *Snapshot) getContent(ctx context.Context) (*snapshotv1.VolumeSnapshotContent, error) {
	return s.w.Client.Snapshots.VolumeSnapshotContents().Get(ctx, s.content, metav1.GetOptions{})
}

// HasContent reports whether its VolumeSnapshotContent exists.
func (s *Snapshot) HasContent(ctx context.Context) (bool, error) {
	_, err := s.getContent(ctx)
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// Delete deletes the VolumeSnapshot and waits until it has gone.
func (s *Snapshot) Delete(ctx context.Context) error {
	if err := s.w.Snapshots().Delete(ctx, s.Name, space.Exactly(s.uid)); err != nil {
		return while(err, "deleting snapshot "+s.Name)
	}
	return awaitGone(ctx, s.w, s.uid, s.get)
}
