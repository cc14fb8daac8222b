//go:build linux

package fault

import (
	"context"
	"os"
	"sync/atomic"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// memory holds only the volumes that were made since the process started. Calls that undo something
// do not consult it, so that clean-up finishes.
type memory struct {
	store *store.Store
	since time.Time
}

func recall[Request interface{ GetVolumeId() string }, Response any](
	ctx context.Context, m memory, req Request, serve func(context.Context, Request) (*Response, error),
) (*Response, error) {
	created, found, err := firstSuccess(m.store, req.GetVolumeId(), "CreateVolume")
	if err != nil {
		return nil, err
	}
	if found && created.Before(m.since) {
		return nil, status.Errorf(codes.NotFound, "no such volume: %s", req.GetVolumeId())
	}
	return serve(ctx, req)
}

type forgetfulController struct {
	csi.ControllerServer
	memory memory
}

type forgetfulNode struct {
	csi.NodeServer
	memory memory
}

func (f forgetfulController) ControllerPublishVolume(ctx context.Context, req *csi.ControllerPublishVolumeRequest) (*csi.ControllerPublishVolumeResponse, error) {
	return recall(ctx, f.memory, req, f.ControllerServer.ControllerPublishVolume)
}

func (f forgetfulController) ControllerExpandVolume(ctx context.Context, req *csi.ControllerExpandVolumeRequest) (*csi.ControllerExpandVolumeResponse, error) {
	return recall(ctx, f.memory, req, f.ControllerServer.ControllerExpandVolume)
}

func (f forgetfulNode) NodeStageVolume(ctx context.Context, req *csi.NodeStageVolumeRequest) (*csi.NodeStageVolumeResponse, error) {
	return recall(ctx, f.memory, req, f.NodeServer.NodeStageVolume)
}

func (f forgetfulNode) NodePublishVolume(ctx context.Context, req *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error) {
	return recall(ctx, f.memory, req, f.NodeServer.NodePublishVolume)
}

func (f forgetfulNode) NodeExpandVolume(ctx context.Context, req *csi.NodeExpandVolumeRequest) (*csi.NodeExpandVolumeResponse, error) {
	return recall(ctx, f.memory, req, f.NodeServer.NodeExpandVolume)
}

// trustRecord skips a stage that is on record, and then publishes the folder that should have been mounted.
func (i Injection) trustRecord(inner csi.NodeServer) csi.NodeServer {
	return nodeHooks{NodeServer: inner, unpublish: unpublishAnything(inner),
		stage: func(ctx context.Context, req *csi.NodeStageVolumeRequest) error {
			if volume := stateOf(i.Store, req.GetVolumeId()); volume != nil && volume.Stages[i.NodeName] != nil && req.GetVolumeCapability().GetMount() != nil {
				return nil
			}
			return errorOf(inner.NodeStageVolume(ctx, req))
		},
		publish: func(ctx context.Context, req *csi.NodePublishVolumeRequest) error {
			if staging := req.GetStagingTargetPath(); staging != "" && req.GetVolumeCapability().GetMount() != nil && !isMounted(staging) {
				return os.MkdirAll(req.GetTargetPath(), 0o755)
			}
			return errorOf(inner.NodePublishVolume(ctx, req))
		}}
}

// limitOnce loses the limit with the first volume.
type limitOnce struct {
	csi.NodeServer
	staged atomic.Bool
}

func (f *limitOnce) NodeStageVolume(ctx context.Context, req *csi.NodeStageVolumeRequest) (*csi.NodeStageVolumeResponse, error) {
	f.staged.Store(true)
	return f.NodeServer.NodeStageVolume(ctx, req)
}

func (f *limitOnce) NodeGetInfo(ctx context.Context, req *csi.NodeGetInfoRequest) (*csi.NodeGetInfoResponse, error) {
	info, err := f.NodeServer.NodeGetInfo(ctx, req)
	if err == nil && f.staged.Load() {
		info.MaxVolumesPerNode = 0
	}
	return info, err
}
