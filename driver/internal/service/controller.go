//go:build linux

package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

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
	} {
		response.Capabilities = append(response.Capabilities, &csi.ControllerServiceCapability{
			Type: &csi.ControllerServiceCapability_Rpc{Rpc: &csi.ControllerServiceCapability_RPC{Type: kind}},
		})
	}
	return response, nil
}

func (c *Controller) CreateVolume(ctx context.Context, req *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
	wanted, err := c.describe(req)
	if err != nil {
		return nil, err
	}
	created := &csi.Volume{VolumeId: wanted.ID.String()}
	created.CapacityBytes, err = c.create(ctx, wanted, req)
	return answer(&csi.CreateVolumeResponse{Volume: created}, err)
}

// describe turns a request into the volume that it asks for.
func (c *Controller) describe(req *csi.CreateVolumeRequest) (*store.Volume, error) {
	if err := cmp.Or(required("name", req.GetName()), supported(req.GetVolumeCapabilities()...)); err != nil {
		return nil, err
	}
	if req.GetVolumeContentSource() != nil || len(req.GetMutableParameters()) > 0 {
		return nil, status.Error(codes.InvalidArgument, "content sources and mutable parameters are not supported")
	}
	options, err := parseParameters(req.GetParameters())
	if err != nil {
		return nil, err
	}
	capacity, err := capacityFor(req.GetCapacityRange(), options.sizeStep)
	if err != nil {
		return nil, err
	}
	if asked := req.GetCapacityRange().GetRequiredBytes(); asked < options.minSize {
		return nil, status.Errorf(codes.OutOfRange, "%d bytes is less than the smallest volume, of %d", asked, options.minSize)
	}
	volume := &store.Volume{
		ID: c.store.IDFor(req.GetName()), Name: req.GetName(), CapacityBytes: capacity, Encrypted: options.encrypted,
		SizeStep: options.sizeStep, Folder: !options.quota, NoAttach: !options.attach,
	}
	if options.backendCheck {
		username, password, err := credentialsFrom(req.GetSecrets())
		if err != nil {
			return nil, err
		}
		volume.Login = store.NewLogin(username, password)
	}
	return volume, nil
}

func (c *Controller) create(ctx context.Context, wanted *store.Volume, req *csi.CreateVolumeRequest) (capacity int64, err error) {
	unlock, err := c.store.Lock(ctx, wanted.ID.String())
	if err != nil {
		return 0, err
	}
	defer unlock()

	existing, err := c.store.Get(wanted.ID)
	if errors.Is(err, store.ErrNotFound) {
		if err = c.store.Put(wanted); err == nil {
			err = c.store.SizeImage(wanted)
		}
		if err != nil {
			// The caller learns no ID, so it would never delete what was made.
			return 0, errors.Join(err, c.store.Remove(wanted.ID))
		}
		return wanted.CapacityBytes, nil
	}
	if err != nil {
		return 0, err
	}
	if !within(existing.CapacityBytes, req.GetCapacityRange()) ||
		existing.Encrypted != wanted.Encrypted || existing.Folder != wanted.Folder || (existing.Login == nil) != (wanted.Login == nil) {
		return 0, status.Errorf(codes.AlreadyExists, "the volume %q exists with another size or other parameters", wanted.Name)
	}
	if existing.Login != nil {
		if err := logIn(existing.Login, req.GetSecrets()); err != nil {
			return 0, err
		}
	}
	// The first attempt may have been cut short.
	return existing.CapacityBytes, c.store.SizeImage(existing)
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

func (c *Controller) ControllerPublishVolume(ctx context.Context, req *csi.ControllerPublishVolumeRequest) (*csi.ControllerPublishVolumeResponse, error) {
	node := req.GetNodeId()
	if err := cmp.Or(required("volume_id", req.GetVolumeId()), required("node_id", node), supported(req.GetVolumeCapability())); err != nil {
		return nil, err
	}
	err := c.store.With(ctx, req.GetVolumeId(), func(volume *store.Volume) error {
		known, err := c.store.HasNode(node)
		switch {
		case err != nil:
			return err
		case !known:
			return status.Errorf(codes.NotFound, "the driver has never run on the node %q", node)
		case volume.IsAttachedTo(node):
			return nil
		case len(volume.AttachedTo) > 0:
			return stillAttached(volume)
		}
		volume.AttachedTo = append(volume.AttachedTo, node)
		return c.store.Put(volume)
	})
	return answer(&csi.ControllerPublishVolumeResponse{}, err)
}

func (c *Controller) ControllerUnpublishVolume(ctx context.Context, req *csi.ControllerUnpublishVolumeRequest) (*csi.ControllerUnpublishVolumeResponse, error) {
	if err := required("volume_id", req.GetVolumeId()); err != nil {
		return nil, err
	}
	err := c.store.With(ctx, req.GetVolumeId(), func(volume *store.Volume) error {
		// In CSI, no node means every node.
		volume.AttachedTo = slices.DeleteFunc(volume.AttachedTo, func(node string) bool {
			return req.GetNodeId() == "" || node == req.GetNodeId()
		})
		return c.store.Put(volume)
	})
	return answer(&csi.ControllerUnpublishVolumeResponse{}, absentIsDone(err))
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
		refusal := supported(capabilities...)
		for _, capability := range capabilities {
			refusal = cmp.Or(refusal, sameFilesystem(volume, capability))
		}
		response.Message = status.Convert(refusal).Message()
		if refusal == nil {
			response.Confirmed = &csi.ValidateVolumeCapabilitiesResponse_Confirmed{VolumeCapabilities: capabilities}
		}
		return nil
	})
	return answer(response, err)
}

func stillAttached(volume *store.Volume) error {
	return status.Errorf(codes.FailedPrecondition, "the volume %s is still attached to node %s", volume.ID, strings.Join(volume.AttachedTo, ", "))
}

func sameFilesystem(volume *store.Volume, capability *csi.VolumeCapability) error {
	if kind := capability.GetMount().GetFsType(); kind != "" && volume.Filesystem != "" && kind != volume.Filesystem {
		return status.Errorf(codes.FailedPrecondition, "the volume %s holds %s, not %s", volume.ID, volume.Filesystem, kind)
	}
	return nil
}
