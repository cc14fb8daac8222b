//go:build linux

package service

import (
	"cmp"
	"context"
	"errors"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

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
	return &csi.NodeGetInfoResponse{NodeId: n.name, MaxVolumesPerNode: int64(n.VolumeLimit), AccessibleTopology: topologyOf(n.Zone)}, nil
}

func (n *Node) NodeGetCapabilities(context.Context, *csi.NodeGetCapabilitiesRequest) (*csi.NodeGetCapabilitiesResponse, error) {
	response := &csi.NodeGetCapabilitiesResponse{}
	for _, kind := range []csi.NodeServiceCapability_RPC_Type{
		csi.NodeServiceCapability_RPC_STAGE_UNSTAGE_VOLUME,
		csi.NodeServiceCapability_RPC_EXPAND_VOLUME,
		csi.NodeServiceCapability_RPC_GET_VOLUME_STATS,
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
		capability := req.GetVolumeCapability()
		wanted := &store.Stage{
			Path: path, Tag: n.store.NodeTag(volume.ID, n.name), Block: isBlock(capability),
			ReadOnly: isReadOnly(capability) || volume.ReadOnly && volume.IsAttachedTo(n.name),
		}
		mismatch := suits(volume, capability)
		stage := volume.Stages[n.name]
		staged, err := n.stagedMount(volume)
		switch {
		case err != nil:
			return err
		case staged == nil:
			err = cmp.Or(mismatch, vacant(path), vacant(wanted.MountPoint()))
		case stage.Path != path:
			return status.Errorf(codes.FailedPrecondition, "the volume %s is staged at %s", volume.ID, stage.Path)
		case mismatch != nil:
			return recode(codes.AlreadyExists, mismatch)
		case stage.Block || !volume.Unsettled:
			// Otherwise the mount is left from settling that was cut short.
			return sameStage(volume, stage, wanted)
		}
		if err != nil {
			return err
		}
		return n.stage(ctx, volume, wanted, req)
	})
	return answer(&csi.NodeStageVolumeResponse{}, err)
}

func sameStage(volume *store.Volume, stage, wanted *store.Stage) error {
	if stage.Block != wanted.Block || stage.ReadOnly != wanted.ReadOnly {
		return status.Errorf(codes.AlreadyExists, "the volume %s is staged with block=%t and readonly=%t", volume.ID, stage.Block, stage.ReadOnly)
	}
	return nil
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
