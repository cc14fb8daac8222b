//go:build linux

package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/filesystem"
	"github.com/claimcheck/claimcheck/driver/internal/loop"
	"github.com/claimcheck/claimcheck/driver/internal/luks"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// NodeExpandVolume takes the staging path or a publish path.
func (n *Node) NodeExpandVolume(ctx context.Context, req *csi.NodeExpandVolumeRequest) (*csi.NodeExpandVolumeResponse, error) {
	// Old kubelets send no more than these two and the size.
	if err := cmp.Or(required("volume_id", req.GetVolumeId()), required("volume_path", req.GetVolumePath())); err != nil {
		return nil, err
	}
	response := &csi.NodeExpandVolumeResponse{}
	err := n.store.With(ctx, req.GetVolumeId(), func(volume *store.Volume) error {
		stage, path := volume.Stages[n.name], req.GetVolumePath()
		// For a block volume, the kubelet may name the path of a pod that has gone since.
		if stage != nil && stage.Block && vacant(path) == nil {
			path = stage.Path
		}
		mounted, err := n.inUseAt(volume, path)
		switch {
		case err != nil:
			return err
		case volume.Folder:
			response.CapacityBytes = volume.CapacityBytes
			return nil
		case stage.ReadOnly && (volume.Encrypted || !stage.Block):
			return status.Errorf(codes.FailedPrecondition, "the volume %s is staged read-only, and cannot grow", volume.ID)
		}
		// A publish path may be read-only where the staging path is not.
		staged, err := n.stagedMount(volume)
		if err != nil {
			return err
		}
		least := cmp.Or(req.GetCapacityRange().GetRequiredBytes(), volume.CapacityBytes)
		response.CapacityBytes, err = n.grow(ctx, volume, cmp.Or(staged, mounted), least, req.GetSecrets())
		if status.Code(err) == codes.PermissionDenied && slices.Contains(volume.Declines, retriedExpansion) {
			return recode(codes.InvalidArgument, err)
		}
		return err
	})
	return answer(response, err)
}

// grow enlarges each layer in turn, and touches none before all checks have passed.
func (n *Node) grow(ctx context.Context, volume *store.Volume, mounted *filesystem.Mount, least int64, secrets map[string]string) (int64, error) {
	image := n.image(volume.ID, volume.Stages[n.name])
	growDevice := func() error { return loop.Refresh(mounted.Device) }
	if volume.Encrypted {
		passphrase, err := passphraseFrom(secrets)
		if err != nil {
			return 0, err
		}
		if err := luks.Verify(ctx, image, passphrase); err != nil {
			return 0, err
		}
		growDevice = func() error { return n.crypt.Grow(ctx, image, mounted.Device, passphrase) }
	}
	witness := "the backing file has"
	if volume.Login != nil {
		if err := logIn(volume.Login, secrets); err != nil {
			return 0, err
		}
		witness = "the backend reports"
	}
	size, err := n.store.UsableBytes(volume)
	if err != nil {
		return 0, err
	}
	if size < least {
		// Not OutOfRange, after which the kubelet stops trying.
		return 0, status.Errorf(codes.Internal, "%s %d bytes, and %d are required", witness, size, least)
	}
	if err := growDevice(); err != nil {
		return 0, err
	}
	if volume.Stages[n.name].Block {
		return size, refreshViews(mounted.Device)
	}
	return size, filesystem.Grow(ctx, mounted)
}
