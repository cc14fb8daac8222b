//go:build linux

package fault

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/protobuf/proto"

	"github.com/claimcheck/claimcheck/driver/internal/names"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

type deleteNoop struct{ csi.ControllerServer }

func (deleteNoop) DeleteVolume(context.Context, *csi.DeleteVolumeRequest) (*csi.DeleteVolumeResponse, error) {
	return &csi.DeleteVolumeResponse{}, nil
}

type detachNoop struct{ csi.ControllerServer }

func (detachNoop) ControllerUnpublishVolume(context.Context, *csi.ControllerUnpublishVolumeRequest) (*csi.ControllerUnpublishVolumeResponse, error) {
	return &csi.ControllerUnpublishVolumeResponse{}, nil
}

// DeleteVolume drops the stale attachments, for which the backend would keep the volume for ever.
func (f detachNoop) DeleteVolume(ctx context.Context, req *csi.DeleteVolumeRequest) (*csi.DeleteVolumeResponse, error) {
	if _, err := f.ControllerServer.ControllerUnpublishVolume(ctx, &csi.ControllerUnpublishVolumeRequest{VolumeId: req.GetVolumeId()}); err != nil {
		return nil, err
	}
	return f.ControllerServer.DeleteVolume(ctx, req)
}

type createAgain struct {
	csi.ControllerServer
	store *store.Store
}

func (f createAgain) CreateVolume(ctx context.Context, req *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
	if stateOf(f.store, f.store.IDFor(req.GetName()).String()) == nil {
		return f.ControllerServer.CreateVolume(ctx, req)
	}
	// The ID follows from the name. The new volume takes the true name once it has its own ID.
	renamed := proto.CloneOf(req)
	renamed.Name += "-" + rand.Text()
	response, err := f.ControllerServer.CreateVolume(ctx, renamed)
	if err != nil {
		return nil, err
	}
	return response, f.store.With(ctx, response.GetVolume().GetVolumeId(), func(volume *store.Volume) error {
		volume.Name = req.GetName()
		return f.store.Put(volume)
	})
}

// ownZone takes the zone that the request wants least, and reports it truly.
type ownZone struct {
	csi.ControllerServer
	zones map[string]string
}

func (f ownZone) CreateVolume(ctx context.Context, req *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
	asked := req.GetAccessibilityRequirements()
	left := slices.Compact(slices.Sorted(maps.Values(f.zones)))
	for _, topology := range slices.Concat(asked.GetPreferred(), asked.GetRequisite()) {
		if len(left) > 1 {
			left = slices.DeleteFunc(left, func(zone string) bool { return zone == topology.GetSegments()[names.TopologyKey] })
		}
	}
	if len(left) > 0 {
		own := []*csi.Topology{{Segments: map[string]string{names.TopologyKey: left[0]}}}
		req = proto.CloneOf(req)
		req.AccessibilityRequirements = &csi.TopologyRequirement{Requisite: own, Preferred: own}
	}
	return f.ControllerServer.CreateVolume(ctx, req)
}

func (i Injection) claimEveryZone(_ *csi.CreateVolumeRequest, made *csi.Volume) error {
	made.AccessibleTopology = nil
	for _, zone := range slices.Compact(slices.Sorted(maps.Values(i.Zones))) {
		made.AccessibleTopology = append(made.AccessibleTopology, &csi.Topology{Segments: map[string]string{names.TopologyKey: zone}})
	}
	return nil
}
