//go:build linux

package fault

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/protobuf/proto"
)

// oneByOne takes a group for each volume, and passes them off as one.
type oneByOne struct {
	csi.GroupControllerServer
	mutex sync.Mutex
	parts map[string][]string
}

func (f *oneByOne) CreateVolumeGroupSnapshot(ctx context.Context, req *csi.CreateVolumeGroupSnapshotRequest) (*csi.CreateVolumeGroupSnapshotResponse, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	whole := &csi.VolumeGroupSnapshot{ReadyToUse: true}
	for _, source := range req.GetSourceVolumeIds() {
		time.Sleep(slowBackend)
		response, err := f.GroupControllerServer.CreateVolumeGroupSnapshot(ctx, &csi.CreateVolumeGroupSnapshotRequest{Name: req.GetName() + source, SourceVolumeIds: []string{source}})
		if err != nil {
			return nil, err
		}
		part := response.GetGroupSnapshot()
		whole.GroupSnapshotId, whole.CreationTime = cmp.Or(whole.GroupSnapshotId, part.GetGroupSnapshotId()), part.GetCreationTime()
		part.Snapshots[0].GroupSnapshotId = whole.GroupSnapshotId
		whole.Snapshots, f.parts[whole.GroupSnapshotId] = append(whole.Snapshots, part.GetSnapshots()...), append(f.parts[whole.GroupSnapshotId], part.GetGroupSnapshotId())
	}
	return &csi.CreateVolumeGroupSnapshotResponse{GroupSnapshot: whole}, nil
}

func (f *oneByOne) DeleteVolumeGroupSnapshot(ctx context.Context, req *csi.DeleteVolumeGroupSnapshotRequest) (_ *csi.DeleteVolumeGroupSnapshotResponse, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, part := range f.parts[req.GetGroupSnapshotId()] {
		err = errors.Join(err, errorOf(f.GroupControllerServer.DeleteVolumeGroupSnapshot(ctx, &csi.DeleteVolumeGroupSnapshotRequest{GroupSnapshotId: part})))
	}
	return &csi.DeleteVolumeGroupSnapshotResponse{}, err
}

type dropMember struct{ csi.GroupControllerServer }

func (f dropMember) CreateVolumeGroupSnapshot(ctx context.Context, req *csi.CreateVolumeGroupSnapshotRequest) (*csi.CreateVolumeGroupSnapshotResponse, error) {
	if req = proto.CloneOf(req); len(req.SourceVolumeIds) > 1 {
		req.SourceVolumeIds = req.SourceVolumeIds[1:]
	}
	return f.GroupControllerServer.CreateVolumeGroupSnapshot(ctx, req)
}
