//go:build linux

package fault

import (
	"context"
	"sync"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/protobuf/proto"

	"github.com/claimcheck/claimcheck/driver/internal/store"
)

type snapshotDeleteNoop struct{ csi.ControllerServer }

func (snapshotDeleteNoop) DeleteSnapshot(context.Context, *csi.DeleteSnapshotRequest) (*csi.DeleteSnapshotResponse, error) {
	return &csi.DeleteSnapshotResponse{}, nil
}

// createFrom uses another source, and claims the one asked for: the provisioner checks the answer.
func createFrom(ctx context.Context, inner csi.ControllerServer, req *csi.CreateVolumeRequest, source *csi.VolumeContentSource) (*csi.CreateVolumeResponse, error) {
	changed := proto.CloneOf(req)
	changed.VolumeContentSource = source
	response, err := inner.CreateVolume(ctx, changed)
	if err != nil {
		return nil, err
	}
	response.Volume.ContentSource = req.GetVolumeContentSource()
	return response, nil
}

type restoreEmpty struct{ csi.ControllerServer }

func (f restoreEmpty) CreateVolume(ctx context.Context, req *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
	if req.GetVolumeContentSource().GetSnapshot() != nil {
		return createFrom(ctx, f.ControllerServer, req, nil)
	}
	return f.ControllerServer.CreateVolume(ctx, req)
}

type cloneEmpty struct{ csi.ControllerServer }

func (f cloneEmpty) CreateVolume(ctx context.Context, req *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
	if req.GetVolumeContentSource().GetVolume() != nil {
		return createFrom(ctx, f.ControllerServer, req, nil)
	}
	return f.ControllerServer.CreateVolume(ctx, req)
}

// snapshotNotes knows the snapshots that this process took.
type snapshotNotes struct {
	csi.ControllerServer
	mutex sync.Mutex
	taken map[string]*csi.Snapshot
}

func noteSnapshots(inner csi.ControllerServer) *snapshotNotes {
	return &snapshotNotes{ControllerServer: inner, taken: map[string]*csi.Snapshot{}}
}

func (n *snapshotNotes) CreateSnapshot(ctx context.Context, req *csi.CreateSnapshotRequest) (*csi.CreateSnapshotResponse, error) {
	response, err := n.ControllerServer.CreateSnapshot(ctx, req)
	if err == nil {
		n.mutex.Lock()
		defer n.mutex.Unlock()
		n.taken[response.GetSnapshot().GetSnapshotId()] = response.GetSnapshot()
	}
	return response, err
}

// restoredBy is nil unless the request restores a known snapshot.
func (n *snapshotNotes) restoredBy(req *csi.CreateVolumeRequest) *csi.Snapshot {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.taken[req.GetVolumeContentSource().GetSnapshot().GetSnapshotId()]
}

type restoreNotGrown struct{ *snapshotNotes }

func (f restoreNotGrown) CreateVolume(ctx context.Context, req *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
	snapshot, asked := f.restoredBy(req), req.GetCapacityRange().GetRequiredBytes()
	if snapshot == nil || snapshot.GetSizeBytes() >= asked {
		return f.ControllerServer.CreateVolume(ctx, req)
	}
	small := proto.CloneOf(req)
	small.CapacityRange.RequiredBytes = snapshot.GetSizeBytes()
	response, err := f.ControllerServer.CreateVolume(ctx, small)
	if err != nil {
		return nil, err
	}
	response.Volume.CapacityBytes = asked
	return response, nil
}

type snapshotLate struct {
	*snapshotNotes
	store *store.Store
}

func (f snapshotLate) CreateVolume(ctx context.Context, req *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
	// A source that has gone, or has outgrown the claim, leaves only the true snapshot.
	source := stateOf(f.store, f.restoredBy(req).GetSourceVolumeId())
	if source == nil || source.CapacityBytes > req.GetCapacityRange().GetRequiredBytes() {
		return f.ControllerServer.CreateVolume(ctx, req)
	}
	return createFrom(ctx, f.ControllerServer, req, &csi.VolumeContentSource{
		Type: &csi.VolumeContentSource_Volume{Volume: &csi.VolumeContentSource_VolumeSource{VolumeId: source.ID.String()}},
	})
}
