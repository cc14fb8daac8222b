//go:build linux

package fault

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/sparse"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// These faults lie in what the controller makes of its backend.

func halveVolumes(inner csi.ControllerServer) csi.ControllerServer {
	return onCreate{inner, func(ctx context.Context, req *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
		asked := req.GetCapacityRange().GetRequiredBytes()
		if asked == 0 || req.GetVolumeContentSource() != nil {
			return inner.CreateVolume(ctx, req)
		}
		req.CapacityRange.RequiredBytes /= 2
		response, err := inner.CreateVolume(ctx, req)
		if err == nil {
			response.Volume.CapacityBytes = asked
		}
		return response, err
	}}
}

// truncateCopy loses the second half of a raw device. A filesystem is spared, since the host's kernel would have to mount the wreck.
func (i Injection) truncateCopy(req *csi.CreateVolumeRequest, made *csi.Volume) error {
	volume := stateOf(i.Store, made.GetVolumeId())
	if req.GetVolumeContentSource() == nil || volume == nil || !volume.Raw {
		return nil
	}
	return errors.Join(os.Truncate(i.Store.ImagePath(volume.ID), volume.CapacityBytes/2), i.Store.SizeImage(volume))
}

// reuseDirty hands the blocks of the raw volume that was last deleted to the next one.
type reuseDirty struct {
	csi.ControllerServer
	store *store.Store
	freed atomic.Pointer[os.File]
}

func (f *reuseDirty) DeleteVolume(ctx context.Context, req *csi.DeleteVolumeRequest) (*csi.DeleteVolumeResponse, error) {
	if volume := stateOf(f.store, req.GetVolumeId()); volume != nil && volume.Raw {
		if image, err := os.Open(f.store.ImagePath(volume.ID)); err == nil {
			_ = f.freed.Swap(image).Close()
		}
	}
	return f.ControllerServer.DeleteVolume(ctx, req)
}

func (f *reuseDirty) CreateVolume(ctx context.Context, req *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
	response, err := f.ControllerServer.CreateVolume(ctx, req)
	volume := stateOf(f.store, response.GetVolume().GetVolumeId())
	if volume == nil || volume.Source != "" || req.GetVolumeCapabilities()[0].GetBlock() == nil {
		return response, err
	}
	if image := f.freed.Swap(nil); image != nil {
		err = errors.Join(sparse.Copy(f.store.ImagePath(volume.ID), fmt.Sprint("/proc/self/fd/", image.Fd())), image.Close(), f.store.SizeImage(volume))
	}
	return response, err
}

type snapshotsGoWithSource struct{ csi.ControllerServer }

func (f snapshotsGoWithSource) DeleteVolume(ctx context.Context, req *csi.DeleteVolumeRequest) (*csi.DeleteVolumeResponse, error) {
	listed, err := f.ListSnapshots(ctx, &csi.ListSnapshotsRequest{SourceVolumeId: req.GetVolumeId()})
	for _, entry := range listed.GetEntries() {
		err = errors.Join(err, errorOf(f.DeleteSnapshot(ctx, &csi.DeleteSnapshotRequest{SnapshotId: entry.GetSnapshot().GetSnapshotId()})))
	}
	if err != nil {
		return nil, err
	}
	return f.ControllerServer.DeleteVolume(ctx, req)
}

type snapshotsUnlisted struct{ csi.ControllerServer }

func (snapshotsUnlisted) ListSnapshots(context.Context, *csi.ListSnapshotsRequest) (*csi.ListSnapshotsResponse, error) {
	return &csi.ListSnapshotsResponse{}, nil
}

type modifyNoop struct{ csi.ControllerServer }

func (modifyNoop) ControllerModifyVolume(context.Context, *csi.ControllerModifyVolumeRequest) (*csi.ControllerModifyVolumeResponse, error) {
	return &csi.ControllerModifyVolumeResponse{}, nil
}

// capacityInGiB gives the number of GiB where CSI asks for bytes.
type capacityInGiB struct{ csi.ControllerServer }

func (f capacityInGiB) GetCapacity(ctx context.Context, req *csi.GetCapacityRequest) (*csi.GetCapacityResponse, error) {
	response, err := f.ControllerServer.GetCapacity(ctx, req)
	return &csi.GetCapacityResponse{AvailableCapacity: response.GetAvailableCapacity() >> 30}, err
}

// alwaysExpandOnNode goes with expandDevicesOnly.
type alwaysExpandOnNode struct{ csi.ControllerServer }

func (f alwaysExpandOnNode) ControllerExpandVolume(ctx context.Context, req *csi.ControllerExpandVolumeRequest) (*csi.ControllerExpandVolumeResponse, error) {
	response, err := f.ControllerServer.ControllerExpandVolume(ctx, req)
	return &csi.ControllerExpandVolumeResponse{CapacityBytes: response.GetCapacityBytes(), NodeExpansionRequired: true}, err
}

type expandDevicesOnly struct {
	csi.NodeServer
	store *store.Store
}

func (f expandDevicesOnly) NodeExpandVolume(ctx context.Context, req *csi.NodeExpandVolumeRequest) (*csi.NodeExpandVolumeResponse, error) {
	if volume := stateOf(f.store, req.GetVolumeId()); volume != nil && volume.Folder {
		return nil, status.Error(codes.Internal, "found no device behind the mount")
	}
	return f.NodeServer.NodeExpandVolume(ctx, req)
}
