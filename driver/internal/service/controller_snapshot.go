//go:build linux

package service

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// CreateSnapshot returns once the copy is whole, so a snapshot is always ready to use.
func (c *Controller) CreateSnapshot(ctx context.Context, req *csi.CreateSnapshotRequest) (*csi.CreateSnapshotResponse, error) {
	if err := cmp.Or(required("name", req.GetName()), required("source_volume_id", req.GetSourceVolumeId()), noSnapshotParameters(req.GetParameters())); err != nil {
		return nil, err
	}
	snapshot, err := c.findOrTake(ctx, req.GetName(), req.GetSourceVolumeId())
	if err != nil {
		return answer[csi.CreateSnapshotResponse](nil, err)
	}
	return &csi.CreateSnapshotResponse{Snapshot: describeSnapshot(snapshot)}, nil
}

func (c *Controller) findOrTake(ctx context.Context, name, sourceID string) (*store.Snapshot, error) {
	id := c.store.SnapshotIDFor(name)
	unlock, err := c.store.Lock(ctx, id)
	if err != nil {
		return nil, err
	}
	defer unlock()

	snapshot, err := c.store.Snapshot(id)
	if err == nil && snapshot.SourceID != sourceID {
		return nil, status.Errorf(codes.AlreadyExists, "the snapshot %q exists, and is of the volume %s", name, snapshot.SourceID)
	}
	if !errors.Is(err, store.ErrNoSnapshot) {
		return snapshot, err
	}
	err = c.withSource(ctx, sourceID, func(source *store.Volume) (err error) {
		snapshot, err = c.store.TakeSnapshot(name, source)
		return err
	})
	if err != nil {
		return nil, cmp.Or(c.store.RemoveSnapshot(id), err)
	}
	return snapshot, nil
}

// DeleteSnapshot leaves the volumes that were restored from it as they are.
func (c *Controller) DeleteSnapshot(ctx context.Context, req *csi.DeleteSnapshotRequest) (*csi.DeleteSnapshotResponse, error) {
	if err := required("snapshot_id", req.GetSnapshotId()); err != nil {
		return nil, err
	}
	if snapshot, err := c.store.Snapshot(req.GetSnapshotId()); err == nil && snapshot.Group != "" {
		return nil, status.Errorf(codes.InvalidArgument, "the snapshot is a part of %s, and goes only with that", snapshot.Group)
	}
	unlock, err := c.store.Lock(ctx, req.GetSnapshotId())
	if err == nil {
		defer unlock()
		err = c.store.RemoveSnapshot(req.GetSnapshotId())
	}
	return answer(&csi.DeleteSnapshotResponse{}, err)
}

// ListSnapshots uses the next snapshot's ID as its token, which stays good if that one is deleted.
func (c *Controller) ListSnapshots(_ context.Context, req *csi.ListSnapshotsRequest) (*csi.ListSnapshotsResponse, error) {
	token := req.GetStartingToken()
	if req.GetMaxEntries() < 0 {
		return nil, status.Error(codes.InvalidArgument, "max_entries must not be negative")
	}
	if token != "" && !store.IsSnapshotID(token) {
		return nil, status.Errorf(codes.Aborted, "the starting_token %q is not one of this driver's", token)
	}
	snapshots, err := c.store.Snapshots()
	passes := func(filter, value string) bool { return filter == "" || filter == value }
	response := &csi.ListSnapshotsResponse{}
	for _, snapshot := range snapshots {
		if snapshot.ID < token || !passes(req.GetSnapshotId(), snapshot.ID) || !passes(req.GetSourceVolumeId(), snapshot.SourceID) {
			continue
		}
		if most := int(req.GetMaxEntries()); most > 0 && len(response.Entries) == most {
			response.NextToken = snapshot.ID
			break
		}
		response.Entries = append(response.Entries, &csi.ListSnapshotsResponse_Entry{Snapshot: describeSnapshot(snapshot)})
	}
	return answer(response, err)
}

func describeSnapshot(snapshot *store.Snapshot) *csi.Snapshot {
	return &csi.Snapshot{
		SnapshotId: snapshot.ID, SourceVolumeId: snapshot.SourceID, SizeBytes: snapshot.SizeBytes,
		CreationTime: timestamppb.New(snapshot.Taken), ReadyToUse: true, GroupSnapshotId: snapshot.Group,
	}
}

func noSnapshotParameters(given map[string]string) error {
	for key := range given {
		if !strings.HasPrefix(key, kubernetesPrefix) {
			return status.Errorf(codes.InvalidArgument, "unknown parameter %q: snapshots have none", key)
		}
	}
	return nil
}
