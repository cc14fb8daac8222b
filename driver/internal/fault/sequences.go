//go:build linux

package fault

import (
	"context"

	"github.com/container-storage-interface/spec/lib/go/csi"

	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// These faults show only after three operations or more, in an order that no spec has.

// copyNothingIf makes an empty volume in the place of a copy. spoils is given the volume that the data comes from, and the snapshot between, if any.
func (i Injection) copyNothingIf(inner csi.ControllerServer, spoils func(*store.Volume, *store.Snapshot) bool) csi.ControllerServer {
	return onCreate{inner, func(ctx context.Context, req *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
		from := req.GetVolumeContentSource().GetVolume().GetVolumeId()
		taken, _ := i.Store.Snapshot(req.GetVolumeContentSource().GetSnapshot().GetSnapshotId())
		if taken != nil {
			from = taken.SourceID
		}
		if source := stateOf(i.Store, from); source != nil && spoils(source, taken) {
			return createFrom(ctx, inner, req, nil)
		}
		return inner.CreateVolume(ctx, req)
	}}
}

func (i Injection) wipeGrownCopy(root string, before *store.Volume) error {
	_, grown, err := firstSuccess(i.Store, before.ID.String(), "ControllerExpandVolume")
	if !grown || before.Source == "" || len(before.Stages) > 0 {
		return err
	}
	return wipe(root)
}
