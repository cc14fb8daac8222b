package ops

import (
	"context"
	"fmt"
	"strings"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	typedsnapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/clientset/versioned/typed/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/space"
)

// Snapshot is one VolumeSnapshot. All but its name are known once it is ready to use.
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

// StartSnapshot asks for one, and does not wait for it.
func (c *Claim) StartSnapshot(ctx context.Context, policy snapshotv1.DeletionPolicy) (*Snapshot, error) {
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
	return &Snapshot{Name: created.Name, uid: created.UID, w: w, sourceSize: *source.Spec.Capacity.Storage()}, nil
}

// AwaitReady waits until the snapshot is ready to use.
func (s *Snapshot) AwaitReady(ctx context.Context) error {
	ready, err := awaitStartup(ctx, s.w, s.getAndPrompt(), goal[*snapshotv1.VolumeSnapshot]{wanted: "snapshot " + s.Name + " to be ready", promise: promiseSnapshot,
		holds: func(snapshot *snapshotv1.VolumeSnapshot) bool {
			status := snapshot.Status
			return status != nil && status.ReadyToUse != nil && *status.ReadyToUse && status.BoundVolumeSnapshotContentName != nil
		},
		// The snapshotter's words when ListSnapshots denies a handle.
		hopeless: func(snapshot *snapshotv1.VolumeSnapshot) bool {
			return strings.Contains(kube.Summarize(snapshot), "can not find snapshot")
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

// getAndPrompt is get, and has the snapshotter look again at a snapshot that stays failed. That sidecar drops its retry
// if its cache is behind, and then waits for a resync a quarter of an hour away, which is no fault of the driver.
func (s *Snapshot) getAndPrompt() func(context.Context) (*snapshotv1.VolumeSnapshot, error) {
	const every = 10 * time.Second
	prompted := time.Now()
	return func(ctx context.Context) (*snapshotv1.VolumeSnapshot, error) {
		snapshot, err := s.get(ctx)
		if err != nil || s.w.Cluster.StockTiming || time.Since(prompted) < s.w.Cluster.Scale.Of(every) {
			return snapshot, err
		}
		if status := snapshot.Status; status != nil && status.Error != nil && status.BoundVolumeSnapshotContentName != nil {
			prompted, s.content = time.Now(), *status.BoundVolumeSnapshotContentName
			var content *snapshotv1.VolumeSnapshotContent
			if content, err = s.getContent(ctx); err == nil && content.Spec.VolumeSnapshotRef.UID == s.uid {
				_, err = s.w.Client.Snapshots.VolumeSnapshotContents().Patch(ctx, content.Name, types.MergePatchType, space.Prompt(content.UID), metav1.PatchOptions{})
			}
		}
		return snapshot, err
	}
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

// StartDeleting deletes the VolumeSnapshot without waiting for it to go.
func (s *Snapshot) StartDeleting(ctx context.Context) error {
	return while(s.w.Snapshots().Delete(ctx, s.Name, space.Exactly(s.uid)), "deleting snapshot "+s.Name)
}

// AwaitGone waits until the VolumeSnapshot no longer exists.
func (s *Snapshot) AwaitGone(ctx context.Context) error { return awaitGone(ctx, s.w, s.uid, s.get) }

func (s *Snapshot) asSource() *corev1.TypedLocalObjectReference {
	return &corev1.TypedLocalObjectReference{APIGroup: new(snapshotv1.GroupName), Kind: "VolumeSnapshot", Name: s.Name}
}

// AllowModeChange lets the snapshot be restored in the other volume mode.
func (s *Snapshot) AllowModeChange(ctx context.Context) error {
	content, err := s.getContent(ctx)
	if err == nil {
		patch := space.PatchOf(content.UID, `"annotations":{"snapshot.storage.kubernetes.io/allow-volume-mode-change":"true"}`, "")
		_, err = s.w.Client.Snapshots.VolumeSnapshotContents().Patch(ctx, s.content, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	return while(err, "annotating the content of snapshot "+s.Name)
}

// Import replaces the content of a retained snapshot that was deleted by one that knows only the handle, with a new
// VolumeSnapshot. The old content goes last, so that the backend's snapshot can always be found.
func (s *Snapshot) Import(ctx context.Context) (*Snapshot, error) {
	w, contents := s.w, s.w.Client.Snapshots.VolumeSnapshotContents()
	old, err := s.getContent(ctx)
	if err != nil {
		return nil, while(err, "reading the retained content")
	}
	name := w.LocalName("imported")
	content := &snapshotv1.VolumeSnapshotContent{ObjectMeta: w.Space.Meta(w.GlobalName()), Spec: snapshotv1.VolumeSnapshotContentSpec{
		Driver: old.Spec.Driver, VolumeSnapshotClassName: old.Spec.VolumeSnapshotClassName, SourceVolumeMode: old.Spec.SourceVolumeMode,
		DeletionPolicy: snapshotv1.VolumeSnapshotContentDelete, Source: snapshotv1.VolumeSnapshotContentSource{SnapshotHandle: &s.Handle},
		VolumeSnapshotRef: corev1.ObjectReference{Namespace: w.Space.Name, Name: name}}}
	for key, value := range old.Annotations {
		if strings.Contains(key, "/deletion-secret-") {
			metav1.SetMetaDataAnnotation(&content.ObjectMeta, key, value)
		}
	}
	if _, err := contents.Create(uninterrupted(ctx), content, metav1.CreateOptions{}); err != nil {
		return nil, while(err, "creating a content for the retained snapshot")
	}
	created, err := w.Snapshots().Create(uninterrupted(ctx), &snapshotv1.VolumeSnapshot{ObjectMeta: w.Space.Meta(name),
		Spec: snapshotv1.VolumeSnapshotSpec{Source: snapshotv1.VolumeSnapshotSource{VolumeSnapshotContentName: &content.Name}}}, metav1.CreateOptions{})
	if err != nil {
		return nil, while(err, "creating snapshot "+name)
	}
	if err := contents.Delete(ctx, old.Name, space.Exactly(old.UID)); err != nil {
		return nil, while(err, "deleting the retained content")
	}
	return &Snapshot{Name: name, uid: created.UID, w: w, sourceSize: s.sourceSize}, awaitGone(ctx, w, old.UID, s.getContent)
}
