//go:build linux

package fault

import (
	"context"
	"errors"
	"os"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/protobuf/proto"

	"github.com/claimcheck/claimcheck/driver/internal/filesystem"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// nodeHooks puts a function in the place of each call that it has one for. Their answers are empty.
type nodeHooks struct {
	csi.NodeServer
	stage     func(context.Context, *csi.NodeStageVolumeRequest) error
	publish   func(context.Context, *csi.NodePublishVolumeRequest) error
	unpublish func(context.Context, *csi.NodeUnpublishVolumeRequest) error
}

func hooked[Request proto.Message, Response csi.NodeStageVolumeResponse | csi.NodePublishVolumeResponse | csi.NodeUnpublishVolumeResponse](
	ctx context.Context, req Request, hook func(context.Context, Request) error, plain func(context.Context, Request) (*Response, error),
) (*Response, error) {
	if hook == nil {
		return plain(ctx, req)
	}
	return new(Response), hook(ctx, proto.CloneOf(req))
}

func (h nodeHooks) NodeStageVolume(ctx context.Context, req *csi.NodeStageVolumeRequest) (*csi.NodeStageVolumeResponse, error) {
	return hooked(ctx, req, h.stage, h.NodeServer.NodeStageVolume)
}

func (h nodeHooks) NodePublishVolume(ctx context.Context, req *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error) {
	return hooked(ctx, req, h.publish, h.NodeServer.NodePublishVolume)
}

func (h nodeHooks) NodeUnpublishVolume(ctx context.Context, req *csi.NodeUnpublishVolumeRequest) (*csi.NodeUnpublishVolumeResponse, error) {
	return hooked(ctx, req, h.unpublish, h.NodeServer.NodeUnpublishVolume)
}

func errorOf[Response proto.Message](_ Response, err error) error { return err }

// beforeStage changes the filesystem's part of each stage request.
func beforeStage(inner csi.NodeServer, change func(*csi.VolumeCapability_MountVolume)) csi.NodeServer {
	return nodeHooks{NodeServer: inner, stage: func(ctx context.Context, req *csi.NodeStageVolumeRequest) error {
		if mount := req.GetVolumeCapability().GetMount(); mount != nil {
			change(mount)
		}
		return errorOf(inner.NodeStageVolume(ctx, req))
	}}
}

// afterStage works on each writable filesystem that has been staged. It is given the volume as it was before.
func (i Injection) afterStage(inner csi.NodeServer, work func(root string, before *store.Volume) error) csi.NodeServer {
	return nodeHooks{NodeServer: inner, stage: func(ctx context.Context, req *csi.NodeStageVolumeRequest) error {
		before, capability := stateOf(i.Store, req.GetVolumeId()), req.GetVolumeCapability()
		if _, err := inner.NodeStageVolume(ctx, req); err != nil || before == nil || before.ReadOnly || capability.GetMount() == nil || sharedByNodes(capability) {
			return err
		}
		return work(req.GetStagingTargetPath(), before)
	}}
}

// afterPublish works on each filesystem that has been published.
func afterPublish(inner csi.NodeServer, work func(*csi.NodePublishVolumeRequest) error) nodeHooks {
	return nodeHooks{NodeServer: inner, publish: func(ctx context.Context, req *csi.NodePublishVolumeRequest) error {
		if _, err := inner.NodePublishVolume(ctx, req); err != nil || req.GetVolumeCapability().GetMount() == nil {
			return err
		}
		return work(req)
	}}
}

// unpublishAnything takes whatever a fault has put at a target, so that clean-up finishes.
func unpublishAnything(inner csi.NodeServer) func(context.Context, *csi.NodeUnpublishVolumeRequest) error {
	return func(ctx context.Context, req *csi.NodeUnpublishVolumeRequest) error {
		for isMounted(req.GetTargetPath()) {
			if err := filesystem.Unmount(req.GetTargetPath()); err != nil {
				return err
			}
		}
		return errors.Join(os.RemoveAll(req.GetTargetPath()), errorOf(inner.NodeUnpublishVolume(ctx, req)))
	}
}

func isMounted(path string) bool {
	mounted, _ := filesystem.MountAt(path)
	return mounted != nil
}

// onCreate puts a function in the place of CreateVolume.
type onCreate struct {
	csi.ControllerServer
	create func(context.Context, *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error)
}

func (h onCreate) CreateVolume(ctx context.Context, req *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
	return h.create(ctx, proto.CloneOf(req))
}

// afterCreate works on each volume that has been made.
func afterCreate(inner csi.ControllerServer, work func(*csi.CreateVolumeRequest, *csi.Volume) error) csi.ControllerServer {
	return onCreate{inner, func(ctx context.Context, req *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
		response, err := inner.CreateVolume(ctx, req)
		if err != nil {
			return nil, err
		}
		return response, work(req, response.GetVolume())
	}}
}
