//go:build linux

package service

import (
	"cmp"
	"context"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// Controller is the controller service. Its fields are set before it serves.
type Controller struct {
	csi.UnimplementedControllerServer
	// Zones gives the zone of each node. Without it there is no topology.
	Zones map[string]string
	// VolumeLimit is the most volumes that a node may have attached, or zero for any number.
	VolumeLimit int

	store *store.Store
}

// NewController returns the controller service.
func NewController(s *store.Store) *Controller { return &Controller{store: s} }

func (c *Controller) ControllerGetCapabilities(context.Context, *csi.ControllerGetCapabilitiesRequest) (*csi.ControllerGetCapabilitiesResponse, error) {
	response := &csi.ControllerGetCapabilitiesResponse{}
	for _, kind := range []csi.ControllerServiceCapability_RPC_Type{
		csi.ControllerServiceCapability_RPC_CREATE_DELETE_VOLUME,
		csi.ControllerServiceCapability_RPC_PUBLISH_UNPUBLISH_VOLUME,
		csi.ControllerServiceCapability_RPC_EXPAND_VOLUME,
		csi.ControllerServiceCapability_RPC_PUBLISH_READONLY,
		csi.ControllerServiceCapability_RPC_CREATE_DELETE_SNAPSHOT,
		csi.ControllerServiceCapability_RPC_LIST_SNAPSHOTS,
		csi.ControllerServiceCapability_RPC_CLONE_VOLUME,
		csi.ControllerServiceCapability_RPC_MODIFY_VOLUME,
		csi.ControllerServiceCapability_RPC_GET_CAPACITY,
	} {
		response.Capabilities = append(response.Capabilities, &csi.ControllerServiceCapability{
			Type: &csi.ControllerServiceCapability_Rpc{Rpc: &csi.ControllerServiceCapability_RPC{Type: kind}},
		})
	}
	return response, nil
}

func (c *Controller) DeleteVolume(ctx context.Context, req *csi.DeleteVolumeRequest) (*csi.DeleteVolumeResponse, error) {
	if err := required("volume_id", req.GetVolumeId()); err != nil {
		return nil, err
	}
	err := c.store.With(ctx, req.GetVolumeId(), func(volume *store.Volume) error {
		if len(volume.AttachedTo) > 0 {
			return stillAttached(volume)
		}
		return c.store.Remove(volume.ID)
	})
	return answer(&csi.DeleteVolumeResponse{}, absentIsDone(err))
}

func (c *Controller) ControllerExpandVolume(ctx context.Context, req *csi.ControllerExpandVolumeRequest) (*csi.ControllerExpandVolumeResponse, error) {
	if err := required("volume_id", req.GetVolumeId()); err != nil {
		return nil, err
	}
	wanted := req.GetCapacityRange()
	if wanted.GetRequiredBytes() == 0 && wanted.GetLimitBytes() == 0 {
		return nil, status.Error(codes.InvalidArgument, "capacity_range is required")
	}
	response := &csi.ControllerExpandVolumeResponse{}
	err := c.store.With(ctx, req.GetVolumeId(), func(volume *store.Volume) error {
		capacity, err := capacityFor(wanted, volume.SizeStep)
		if err != nil {
			return err
		}
		if err := decline(volume, onlineExpansion, len(volume.AttachedTo) > 0 && volume.CapacityBytes < capacity, codes.FailedPrecondition); err != nil {
			return err
		}
		response.NodeExpansionRequired = !volume.Folder
		if volume.CapacityBytes < wanted.GetRequiredBytes() {
			volume.CapacityBytes = capacity
			if err := c.store.Put(volume); err != nil {
				return err
			}
		}
		if !within(volume.CapacityBytes, wanted) {
			return status.Errorf(codes.OutOfRange, "the volume has %d bytes, and cannot shrink", volume.CapacityBytes)
		}
		response.CapacityBytes = volume.CapacityBytes
		return c.store.SizeImage(volume)
	})
	return answer(response, err)
}

func (c *Controller) ValidateVolumeCapabilities(ctx context.Context, req *csi.ValidateVolumeCapabilitiesRequest) (*csi.ValidateVolumeCapabilitiesResponse, error) {
	if err := required("volume_id", req.GetVolumeId()); err != nil {
		return nil, err
	}
	capabilities := req.GetVolumeCapabilities()
	if len(capabilities) == 0 {
		return nil, status.Error(codes.InvalidArgument, "volume_capabilities is required")
	}
	response := &csi.ValidateVolumeCapabilitiesResponse{}
	err := c.store.With(ctx, req.GetVolumeId(), func(volume *store.Volume) error {
		refusal := cmp.Or(supported(capabilities...), suits(volume, capabilities...))
		response.Message = status.Convert(refusal).Message()
		if refusal == nil {
			response.Confirmed = &csi.ValidateVolumeCapabilitiesResponse_Confirmed{VolumeCapabilities: capabilities}
		}
		return nil
	})
	return answer(response, err)
}
