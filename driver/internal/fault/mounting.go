//go:build linux

package fault

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/claimcheck/claimcheck/driver/internal/store"
)

type formatAgain struct {
	csi.NodeServer
	store *store.Store
}

func (f formatAgain) NodeStageVolume(ctx context.Context, req *csi.NodeStageVolumeRequest) (*csi.NodeStageVolumeResponse, error) {
	// A restored or cloned volume has a filesystem at its first stage, so that is no sign of a second.
	_, stagedBefore, err := firstSuccess(f.store, req.GetVolumeId(), "NodeStageVolume")
	if capability := req.GetVolumeCapability(); stagedBefore && capability.GetMount() != nil && !sharedByNodes(capability) {
		err = f.store.With(ctx, req.GetVolumeId(), func(volume *store.Volume) error {
			// Not under a mount: this is then a repetition of the same stage.
			if len(volume.Stages) > 0 {
				return nil
			}
			volume.Filesystem = ""
			return f.store.Put(volume)
		})
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	return f.NodeServer.NodeStageVolume(ctx, req)
}

// sharedByNodes marks the volumes that no fault writes to. Nodes share a kernel, which two writers
// of one filesystem could bring down.
func sharedByNodes(capability *csi.VolumeCapability) bool {
	return capability.GetAccessMode().GetMode() == csi.VolumeCapability_AccessMode_MULTI_NODE_READER_ONLY
}

// attachWritable goes with ignoreReadOnly, since a read-only attachment makes every mount read-only.
type attachWritable struct{ csi.ControllerServer }

func (f attachWritable) ControllerPublishVolume(ctx context.Context, req *csi.ControllerPublishVolumeRequest) (*csi.ControllerPublishVolumeResponse, error) {
	req = proto.CloneOf(req)
	req.Readonly = false
	makeWritable(req.GetVolumeCapability())
	return f.ControllerServer.ControllerPublishVolume(ctx, req)
}

type ignoreReadOnly struct{ csi.NodeServer }

func (f ignoreReadOnly) NodeStageVolume(ctx context.Context, req *csi.NodeStageVolumeRequest) (*csi.NodeStageVolumeResponse, error) {
	req = proto.CloneOf(req)
	makeWritable(req.GetVolumeCapability())
	return f.NodeServer.NodeStageVolume(ctx, req)
}

func (f ignoreReadOnly) NodePublishVolume(ctx context.Context, req *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error) {
	req = proto.CloneOf(req)
	req.Readonly = false
	makeWritable(req.GetVolumeCapability())
	return f.NodeServer.NodePublishVolume(ctx, req)
}

func makeWritable(capability *csi.VolumeCapability) {
	if mount := capability.GetMount(); mount != nil {
		mount.MountFlags = slices.DeleteFunc(mount.MountFlags, func(flag string) bool { return flag == "ro" })
	}
	if access := capability.GetAccessMode(); access.GetMode() == csi.VolumeCapability_AccessMode_SINGLE_NODE_READER_ONLY {
		access.Mode = csi.VolumeCapability_AccessMode_SINGLE_NODE_WRITER
	}
}

type ignoreMountOptions struct{ csi.NodeServer }

func (f ignoreMountOptions) NodeStageVolume(ctx context.Context, req *csi.NodeStageVolumeRequest) (*csi.NodeStageVolumeResponse, error) {
	req = proto.CloneOf(req)
	dropFlags(req.GetVolumeCapability())
	return f.NodeServer.NodeStageVolume(ctx, req)
}

func (f ignoreMountOptions) NodePublishVolume(ctx context.Context, req *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error) {
	req = proto.CloneOf(req)
	dropFlags(req.GetVolumeCapability())
	return f.NodeServer.NodePublishVolume(ctx, req)
}

func dropFlags(capability *csi.VolumeCapability) {
	if mount := capability.GetMount(); mount != nil {
		mount.MountFlags = nil
	}
}

type noTargetDir struct{ csi.NodeServer }

func (f noTargetDir) NodePublishVolume(ctx context.Context, req *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error) {
	if _, err := os.Lstat(req.GetTargetPath()); req.GetVolumeCapability().GetMount() != nil && errors.Is(err, fs.ErrNotExist) {
		return nil, status.Errorf(codes.Internal, "the mount point %s does not exist", req.GetTargetPath())
	}
	return f.NodeServer.NodePublishVolume(ctx, req)
}
