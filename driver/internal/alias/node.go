package alias

import (
	"context"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/protobuf/proto"

	"github.com/claimcheck/claimcheck/driver/internal/names"
)

type node struct {
	csi.UnimplementedNodeServer
	alias Alias
	inner csi.NodeServer
}

// Node reports no volume limit, since that belongs to the reference name.
func (a Alias) Node(inner csi.NodeServer) csi.NodeServer { return node{alias: a, inner: inner} }

func (n node) NodeGetInfo(ctx context.Context, req *csi.NodeGetInfoRequest) (*csi.NodeGetInfoResponse, error) {
	info, err := n.inner.NodeGetInfo(ctx, req)
	if err != nil {
		return nil, err
	}
	topology := info.GetAccessibleTopology()
	rekey(names.TopologyKey, n.alias.topologyKey, topology)
	return &csi.NodeGetInfoResponse{NodeId: n.alias.nodeID(info.GetNodeId(), Zone(topology)), AccessibleTopology: topology}, nil
}

func (n node) NodeGetCapabilities(ctx context.Context, req *csi.NodeGetCapabilitiesRequest) (*csi.NodeGetCapabilitiesResponse, error) {
	return n.inner.NodeGetCapabilities(ctx, req)
}

func (n node) NodeStageVolume(ctx context.Context, req *csi.NodeStageVolumeRequest) (*csi.NodeStageVolumeResponse, error) {
	req = proto.CloneOf(req)
	req.VolumeId = VolumeID(req.GetVolumeId())
	return n.inner.NodeStageVolume(ctx, req)
}

func (n node) NodeUnstageVolume(ctx context.Context, req *csi.NodeUnstageVolumeRequest) (*csi.NodeUnstageVolumeResponse, error) {
	req = proto.CloneOf(req)
	req.VolumeId = VolumeID(req.GetVolumeId())
	return n.inner.NodeUnstageVolume(ctx, req)
}

func (n node) NodePublishVolume(ctx context.Context, req *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error) {
	req = proto.CloneOf(req)
	req.VolumeId = VolumeID(req.GetVolumeId())
	return n.inner.NodePublishVolume(ctx, req)
}

func (n node) NodeUnpublishVolume(ctx context.Context, req *csi.NodeUnpublishVolumeRequest) (*csi.NodeUnpublishVolumeResponse, error) {
	req = proto.CloneOf(req)
	req.VolumeId = VolumeID(req.GetVolumeId())
	return n.inner.NodeUnpublishVolume(ctx, req)
}

func (n node) NodeExpandVolume(ctx context.Context, req *csi.NodeExpandVolumeRequest) (*csi.NodeExpandVolumeResponse, error) {
	req = proto.CloneOf(req)
	req.VolumeId = VolumeID(req.GetVolumeId())
	return n.inner.NodeExpandVolume(ctx, req)
}

func (n node) NodeGetVolumeStats(ctx context.Context, req *csi.NodeGetVolumeStatsRequest) (*csi.NodeGetVolumeStatsResponse, error) {
	req = proto.CloneOf(req)
	req.VolumeId = VolumeID(req.GetVolumeId())
	return n.inner.NodeGetVolumeStats(ctx, req)
}
