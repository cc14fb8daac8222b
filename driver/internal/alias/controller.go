package alias

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/protobuf/proto"

	"github.com/claimcheck/claimcheck/driver/internal/names"
)

// An in-tree class may name these. They choose among kinds of disk, and the store has one kind.
var cloudParameters = []string{"type", "replication-type", "iopspergb", "allowautoiopspergbincrease"}

// Requests are copied before they are changed, so that the record of a call shows what was sent.
type controller struct {
	csi.UnimplementedControllerServer
	alias Alias
	inner csi.ControllerServer
}

// Controller offers what the in-tree plugins did, so neither snapshots nor clones.
func (a Alias) Controller(inner csi.ControllerServer) csi.ControllerServer {
	return controller{alias: a, inner: inner}
}

func (c controller) ControllerGetCapabilities(ctx context.Context, req *csi.ControllerGetCapabilitiesRequest) (*csi.ControllerGetCapabilitiesResponse, error) {
	response, err := c.inner.ControllerGetCapabilities(ctx, req)
	if err != nil {
		return nil, err
	}
	response.Capabilities = slices.DeleteFunc(response.Capabilities, func(capability *csi.ControllerServiceCapability) bool {
		return !slices.Contains([]csi.ControllerServiceCapability_RPC_Type{
			csi.ControllerServiceCapability_RPC_CREATE_DELETE_VOLUME,
			csi.ControllerServiceCapability_RPC_PUBLISH_UNPUBLISH_VOLUME,
			csi.ControllerServiceCapability_RPC_PUBLISH_READONLY,
			csi.ControllerServiceCapability_RPC_EXPAND_VOLUME,
			csi.ControllerServiceCapability_RPC_SINGLE_NODE_MULTI_WRITER,
		}, capability.GetRpc().GetType())
	})
	return response, nil
}

func (c controller) CreateVolume(ctx context.Context, req *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
	req = proto.CloneOf(req)
	maps.DeleteFunc(req.Parameters, func(key, _ string) bool { return slices.Contains(cloudParameters, strings.ToLower(key)) })
	wanted := req.GetAccessibilityRequirements()
	rekey(c.alias.topologyKey, names.TopologyKey, slices.Concat(wanted.GetRequisite(), wanted.GetPreferred())...)
	response, err := c.inner.CreateVolume(ctx, req)
	if err != nil {
		return nil, err
	}
	volume, zone := response.GetVolume(), ""
	if len(volume.GetAccessibleTopology()) == 1 {
		zone = Zone(volume.GetAccessibleTopology()[0])
	}
	volume.VolumeId = c.alias.handle(volume.GetVolumeId(), zone)
	rekey(names.TopologyKey, c.alias.topologyKey, volume.GetAccessibleTopology()...)
	return response, nil
}

func (c controller) DeleteVolume(ctx context.Context, req *csi.DeleteVolumeRequest) (*csi.DeleteVolumeResponse, error) {
	req = proto.CloneOf(req)
	req.VolumeId = VolumeID(req.GetVolumeId())
	return c.inner.DeleteVolume(ctx, req)
}

func (c controller) ControllerPublishVolume(ctx context.Context, req *csi.ControllerPublishVolumeRequest) (*csi.ControllerPublishVolumeResponse, error) {
	req = proto.CloneOf(req)
	req.VolumeId = VolumeID(req.GetVolumeId())
	req.NodeId = NodeName(req.GetNodeId())
	return c.inner.ControllerPublishVolume(ctx, req)
}

func (c controller) ControllerUnpublishVolume(ctx context.Context, req *csi.ControllerUnpublishVolumeRequest) (*csi.ControllerUnpublishVolumeResponse, error) {
	req = proto.CloneOf(req)
	req.VolumeId = VolumeID(req.GetVolumeId())
	req.NodeId = NodeName(req.GetNodeId())
	return c.inner.ControllerUnpublishVolume(ctx, req)
}

func (c controller) ControllerExpandVolume(ctx context.Context, req *csi.ControllerExpandVolumeRequest) (*csi.ControllerExpandVolumeResponse, error) {
	req = proto.CloneOf(req)
	req.VolumeId = VolumeID(req.GetVolumeId())
	return c.inner.ControllerExpandVolume(ctx, req)
}

func (c controller) ValidateVolumeCapabilities(ctx context.Context, req *csi.ValidateVolumeCapabilitiesRequest) (*csi.ValidateVolumeCapabilitiesResponse, error) {
	req = proto.CloneOf(req)
	req.VolumeId = VolumeID(req.GetVolumeId())
	return c.inner.ValidateVolumeCapabilities(ctx, req)
}
