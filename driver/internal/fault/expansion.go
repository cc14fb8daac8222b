//go:build linux

package fault

import (
	"context"

	"github.com/container-storage-interface/spec/lib/go/csi"

	"github.com/claimcheck/claimcheck/driver/internal/store"
)

type expandNoop struct{ csi.NodeServer }

func (expandNoop) NodeExpandVolume(_ context.Context, req *csi.NodeExpandVolumeRequest) (*csi.NodeExpandVolumeResponse, error) {
	return &csi.NodeExpandVolumeResponse{CapacityBytes: req.GetCapacityRange().GetRequiredBytes()}, nil
}

type expandSkipsBlock struct {
	csi.NodeServer
	store *store.Store
}

func (f expandSkipsBlock) NodeExpandVolume(ctx context.Context, req *csi.NodeExpandVolumeRequest) (*csi.NodeExpandVolumeResponse, error) {
	// Old kubelets send no capability, but a volume in use with no filesystem is raw.
	volume := stateOf(f.store, req.GetVolumeId())
	if req.GetVolumeCapability().GetBlock() != nil || volume != nil && (volume.Encrypted || volume.Filesystem == "" && !volume.Folder) {
		return expandNoop{}.NodeExpandVolume(ctx, req)
	}
	return f.NodeServer.NodeExpandVolume(ctx, req)
}
