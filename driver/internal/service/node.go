//go:build linux

package service

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/filesystem"
	"github.com/claimcheck/claimcheck/driver/internal/luks"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// Node is the node service. Its fields are set before it serves.
type Node struct {
	csi.UnimplementedNodeServer
	// Zone is the zone of this node, if there is a topology.
	Zone string
	// VolumeLimit is the most volumes that this node takes, or zero for any number.
	VolumeLimit int

	name  string
	store *store.Store
	crypt luks.Backend
}

// NewNode returns the node service, and makes the node known to the controller.
func NewNode(name string, s *store.Store, crypt luks.Backend) (*Node, error) {
	if err := s.AddNode(name); err != nil {
		return nil, err
	}
	return &Node{name: name, store: s, crypt: crypt}, nil
}

func (n *Node) NodeGetInfo(context.Context, *csi.NodeGetInfoRequest) (*csi.NodeGetInfoResponse, error) {
	return &csi.NodeGetInfoResponse{NodeId: n.name}, nil
}

func (n *Node) NodeGetCapabilities(context.Context, *csi.NodeGetCapabilitiesRequest) (*csi.NodeGetCapabilitiesResponse, error) {
	response := &csi.NodeGetCapabilitiesResponse{}
	for _, kind := range []csi.NodeServiceCapability_RPC_Type{
		csi.NodeServiceCapability_RPC_STAGE_UNSTAGE_VOLUME,
		csi.NodeServiceCapability_RPC_EXPAND_VOLUME,
	} {
		response.Capabilities = append(response.Capabilities, &csi.NodeServiceCapability{
			Type: &csi.NodeServiceCapability_Rpc{Rpc: &csi.NodeServiceCapability_RPC{Type: kind}},
		})
	}
	return response, nil
}

func (n *Node) NodeStageVolume(ctx context.Context, req *csi.NodeStageVolumeRequest) (*csi.NodeStageVolumeResponse, error) {
	path := req.GetStagingTargetPath()
	if err := cmp.Or(required("volume_id", req.GetVolumeId()), requiredPath("staging_target_path", path), supported(req.GetVolumeCapability())); err != nil {
		return nil, err
	}
	err := n.store.With(ctx, req.GetVolumeId(), func(volume *store.Volume) error {
		if !volume.NoAttach && !volume.IsAttachedTo(n.name) {
			return status.Errorf(codes.FailedPrecondition, "the volume %s is not attached to node %s", volume.ID, n.name)
		}
		mismatch := sameFilesystem(volume, req.GetVolumeCapability())
		staged, err := n.stagedMount(volume)
		switch {
		case err != nil:
			return err
		case staged != nil && volume.Stages[n.name].Path != path:
			return status.Errorf(codes.FailedPrecondition, "the volume %s is staged at %s", volume.ID, staged.Path)
		case staged != nil && mismatch != nil:
			return status.Error(codes.AlreadyExists, status.Convert(mismatch).Message())
		case staged != nil:
			return nil
		}
		if err := cmp.Or(mismatch, vacant(path)); err != nil {
			return err
		}
		return n.stage(ctx, volume, req)
	})
	return answer(&csi.NodeStageVolumeResponse{}, err)
}

func (n *Node) NodeUnstageVolume(ctx context.Context, req *csi.NodeUnstageVolumeRequest) (*csi.NodeUnstageVolumeResponse, error) {
	path := req.GetStagingTargetPath()
	if err := cmp.Or(required("volume_id", req.GetVolumeId()), requiredPath("staging_target_path", path)); err != nil {
		return nil, err
	}
	err := n.store.With(ctx, req.GetVolumeId(), func(volume *store.Volume) error {
		stage := volume.Stages[n.name]
		if stage == nil || stage.Path != path {
			return nil
		}
		for _, target := range stage.Targets {
			published, err := n.mountOf(volume, target)
			if err != nil {
				return err
			}
			if published != nil {
				return status.Errorf(codes.FailedPrecondition, "the volume %s is still published at %s", volume.ID, target)
			}
		}
		return n.unstage(ctx, volume)
	})
	if errors.Is(err, store.ErrNotFound) {
		err = n.unstageDeleted(ctx, req.GetVolumeId(), path)
	}
	return answer(&csi.NodeUnstageVolumeResponse{}, absentIsDone(err))
}

func (n *Node) NodePublishVolume(ctx context.Context, req *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error) {
	target := req.GetTargetPath()
	if err := cmp.Or(required("volume_id", req.GetVolumeId()), requiredPath("target_path", target), supported(req.GetVolumeCapability())); err != nil {
		return nil, err
	}
	err := n.store.With(ctx, req.GetVolumeId(), func(volume *store.Volume) error {
		staged, err := n.stagedMount(volume)
		if err != nil {
			return err
		}
		stage := volume.Stages[n.name]
		if staged == nil || stage.Path != req.GetStagingTargetPath() {
			return status.Errorf(codes.FailedPrecondition, "the volume %s is not staged at %q", volume.ID, req.GetStagingTargetPath())
		}
		readOnly := req.GetReadonly() || staged.ReadOnly ||
			req.GetVolumeCapability().GetAccessMode().GetMode() == csi.VolumeCapability_AccessMode_SINGLE_NODE_READER_ONLY
		if err := n.publish(volume, staged, target, readOnly); err != nil {
			return err
		}
		if slices.Contains(stage.Targets, target) {
			return nil
		}
		stage.Targets = append(stage.Targets, target)
		return n.store.Put(volume)
	})
	return answer(&csi.NodePublishVolumeResponse{}, err)
}

func (n *Node) publish(volume *store.Volume, staged *filesystem.Mount, target string, readOnly bool) error {
	published, err := n.mountOf(volume, target)
	switch {
	case err != nil:
		return err
	case published != nil && published.ReadOnly != readOnly:
		return status.Errorf(codes.AlreadyExists, "the volume %s is published at %s with readonly=%t", volume.ID, target, published.ReadOnly)
	case published != nil:
		return nil
	}
	if err := vacant(target); err != nil {
		return err
	}
	return filesystem.Bind(staged.Path, target, readOnly)
}

func (n *Node) NodeUnpublishVolume(ctx context.Context, req *csi.NodeUnpublishVolumeRequest) (*csi.NodeUnpublishVolumeResponse, error) {
	target := req.GetTargetPath()
	if err := cmp.Or(required("volume_id", req.GetVolumeId()), requiredPath("target_path", target)); err != nil {
		return nil, err
	}
	err := n.store.With(ctx, req.GetVolumeId(), func(volume *store.Volume) error {
		if err := n.unmount(volume, target); err != nil {
			return err
		}
		if stage := volume.Stages[n.name]; stage != nil && slices.Contains(stage.Targets, target) {
			stage.Targets = slices.DeleteFunc(stage.Targets, func(path string) bool { return path == target })
			if err := n.store.Put(volume); err != nil {
				return err
			}
		}
		return removeTarget(target)
	})
	if errors.Is(err, store.ErrNotFound) {
		if _, err = n.unmountDeleted(req.GetVolumeId(), target); err == nil {
			err = removeTarget(target)
		}
	}
	return answer(&csi.NodeUnpublishVolumeResponse{}, absentIsDone(err))
}

func (n *Node) NodeExpandVolume(ctx context.Context, req *csi.NodeExpandVolumeRequest) (*csi.NodeExpandVolumeResponse, error) {
	// Old kubelets send no more than these two and the size.
	if err := cmp.Or(required("volume_id", req.GetVolumeId()), required("volume_path", req.GetVolumePath())); err != nil {
		return nil, err
	}
	response := &csi.NodeExpandVolumeResponse{}
	err := n.store.With(ctx, req.GetVolumeId(), func(volume *store.Volume) error {
		mounted, err := n.mountOf(volume, req.GetVolumePath())
		if err != nil {
			return err
		}
		if mounted == nil {
			return status.Errorf(codes.NotFound, "the volume %s is not mounted at %q", volume.ID, req.GetVolumePath())
		}
		if volume.Folder {
			response.CapacityBytes = volume.CapacityBytes
			return nil
		}
		// A publish path may be read-only where the staging path is not.
		staged, err := n.stagedMount(volume)
		if err != nil {
			return err
		}
		least := cmp.Or(req.GetCapacityRange().GetRequiredBytes(), volume.CapacityBytes)
		response.CapacityBytes, err = n.grow(ctx, volume, cmp.Or(staged, mounted), least, req.GetSecrets())
		return err
	})
	return answer(response, err)
}

func removeTarget(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
