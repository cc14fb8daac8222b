//go:build linux

package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// ControllerPublishVolume lets a node use the volume.
func (c *Controller) ControllerPublishVolume(ctx context.Context, req *csi.ControllerPublishVolumeRequest) (*csi.ControllerPublishVolumeResponse, error) {
	node, capability := req.GetNodeId(), req.GetVolumeCapability()
	if err := cmp.Or(required("volume_id", req.GetVolumeId()), required("node_id", node), supported(capability)); err != nil {
		return nil, err
	}
	readOnly, shared := req.GetReadonly() || isReadOnly(capability), hasManyReaders(capability) || hasManyWriters(capability)
	err := c.store.With(ctx, req.GetVolumeId(), func(volume *store.Volume) error {
		known, err := c.store.HasNode(node)
		switch {
		case err != nil:
			return err
		case !known:
			return status.Errorf(codes.NotFound, "the driver has never run on the node %q", node)
		case hasManyWriters(capability) && !volume.Folder:
			return suits(volume, capability)
		case volume.IsAttachedTo(node) && volume.ReadOnly != readOnly:
			return status.Errorf(codes.AlreadyExists, "the volume %s is attached to node %s with readonly=%t", volume.ID, node, volume.ReadOnly)
		case volume.IsAttachedTo(node):
			return nil
		case volume.Zone != "" && len(c.Zones) > 0 && c.Zones[node] != volume.Zone:
			return status.Errorf(codes.FailedPrecondition, "the volume %s is in zone %q, and node %s is in zone %q", volume.ID, volume.Zone, node, c.Zones[node])
		case len(volume.AttachedTo) > 0 && (!shared || !volume.Shared || volume.ReadOnly != readOnly):
			return stillAttached(volume)
		}
		volume.AttachedTo, volume.ReadOnly, volume.Shared = append(volume.AttachedTo, node), readOnly, shared
		return c.saveWithinLimit(ctx, volume, node)
	})
	return answer(&csi.ControllerPublishVolumeResponse{}, err)
}

func (c *Controller) saveWithinLimit(ctx context.Context, volume *store.Volume, node string) error {
	if c.VolumeLimit == 0 {
		return c.store.Put(volume)
	}
	// Two volumes must not both take a node's last place.
	unlock, err := c.store.Lock(ctx, "node "+node)
	if err != nil {
		return err
	}
	defer unlock()
	attached, err := c.store.Attachments(node)
	if err != nil {
		return err
	}
	if attached >= c.VolumeLimit {
		return status.Errorf(codes.ResourceExhausted, "node %s has reached its limit of %d volumes", node, c.VolumeLimit)
	}
	return c.store.Put(volume)
}

// ControllerUnpublishVolume ends a node's use of the volume, whether or not it has unstaged it.
func (c *Controller) ControllerUnpublishVolume(ctx context.Context, req *csi.ControllerUnpublishVolumeRequest) (*csi.ControllerUnpublishVolumeResponse, error) {
	if err := required("volume_id", req.GetVolumeId()); err != nil {
		return nil, err
	}
	err := c.store.With(ctx, req.GetVolumeId(), func(volume *store.Volume) error {
		// In CSI, no node means every node.
		volume.AttachedTo = slices.DeleteFunc(volume.AttachedTo, func(node string) bool {
			return req.GetNodeId() == "" || node == req.GetNodeId()
		})
		return c.store.PutEvenIfFull(volume)
	})
	return answer(&csi.ControllerUnpublishVolumeResponse{}, absentIsDone(err))
}

func stillAttached(volume *store.Volume) error {
	return status.Errorf(codes.FailedPrecondition, "the volume %s is still attached to node %s", volume.ID, strings.Join(volume.AttachedTo, ", "))
}
