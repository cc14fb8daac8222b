//go:build linux

package service

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/filesystem"
	"github.com/claimcheck/claimcheck/driver/internal/loop"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// NodePublishVolume gives a pod the staged filesystem as a directory, or the device as a file.
func (n *Node) NodePublishVolume(ctx context.Context, req *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error) {
	target, capability := req.GetTargetPath(), req.GetVolumeCapability()
	if err := cmp.Or(required("volume_id", req.GetVolumeId()), requiredPath("target_path", target), supported(capability)); err != nil {
		return nil, err
	}
	if isInline(req) {
		return answer(&csi.NodePublishVolumeResponse{}, n.publishInline(ctx, req))
	}
	err := n.store.With(ctx, req.GetVolumeId(), func(volume *store.Volume) error {
		staged, err := n.stagedMount(volume)
		if err != nil {
			return err
		}
		stage := volume.Stages[n.name]
		if staged == nil || stage.Path != req.GetStagingTargetPath() {
			return status.Errorf(codes.FailedPrecondition, "the volume %s is not staged at %q", volume.ID, req.GetStagingTargetPath())
		}
		if stage.Block != isBlock(capability) {
			return status.Errorf(codes.FailedPrecondition, "the volume %s is staged with block=%t", volume.ID, stage.Block)
		}
		if err := decline(volume, secondPublish, len(stage.Targets) > 0 && !slices.Contains(stage.Targets, target), codes.FailedPrecondition); err != nil {
			return err
		}
		if err := n.publish(ctx, volume, staged, target, req.GetReadonly() || staged.ReadOnly || isReadOnly(capability)); err != nil {
			return err
		}
		if slices.Contains(stage.Targets, target) {
			return nil
		}
		stage.Targets = append(stage.Targets, target)
		if err := n.store.Put(volume); err != nil {
			// The kubelet sends no NodeUnpublishVolume after a final error.
			return errors.Join(err, n.unpublish(volume, target), removeFile(target))
		}
		return nil
	})
	return answer(&csi.NodePublishVolumeResponse{}, err)
}

func (n *Node) publish(ctx context.Context, volume *store.Volume, staged *filesystem.Mount, target string, readOnly bool) error {
	published, err := n.mountOf(volume, target)
	switch {
	case err != nil:
		return err
	case published != nil && published.ReadOnly != readOnly:
		return status.Errorf(codes.AlreadyExists, "the volume %s is published at %s with readonly=%t", volume.ID, target, published.ReadOnly)
	case published != nil:
		return nil
	}
	if err := vacant(target); err != nil {
		return err
	}
	stage := volume.Stages[n.name]
	switch {
	case !stage.Block:
		return filesystem.Bind(staged.Path, target, readOnly)
	case readOnly && !staged.ReadOnly:
		return bindView(ctx, staged.Device, stage.Tag, target)
	}
	return filesystem.BindDevice(staged.Device, target)
}

// NodeUnpublishVolume undoes NodePublishVolume, and removes the target.
func (n *Node) NodeUnpublishVolume(ctx context.Context, req *csi.NodeUnpublishVolumeRequest) (*csi.NodeUnpublishVolumeResponse, error) {
	target := req.GetTargetPath()
	if err := cmp.Or(required("volume_id", req.GetVolumeId()), requiredPath("target_path", target)); err != nil {
		return nil, err
	}
	if id, inline := n.storedID(req.GetVolumeId()); inline {
		return answer(&csi.NodeUnpublishVolumeResponse{}, absentIsDone(n.unpublishInline(ctx, id, target)))
	}
	err := n.store.With(ctx, req.GetVolumeId(), func(volume *store.Volume) error {
		if err := n.unpublish(volume, target); err != nil {
			return err
		}
		if stage := volume.Stages[n.name]; stage != nil && slices.Contains(stage.Targets, target) {
			stage.Targets = slices.DeleteFunc(stage.Targets, func(path string) bool { return path == target })
			if err := n.store.PutEvenIfFull(volume); err != nil {
				return err
			}
		}
		return removeFile(target)
	})
	if errors.Is(err, store.ErrNotFound) {
		if _, err = n.unmountDeleted(req.GetVolumeId(), target); err == nil {
			err = removeFile(target)
		}
	}
	return answer(&csi.NodeUnpublishVolumeResponse{}, absentIsDone(err))
}

func (n *Node) unpublish(volume *store.Volume, target string) error {
	published, err := n.mountOf(volume, target)
	if err != nil || published == nil {
		return err
	}
	if err := filesystem.Unmount(target); err != nil {
		return err
	}
	if stage := volume.Stages[n.name]; stage.Block && published.ReadOnly && !stage.ReadOnly {
		return loop.Detach(published.Device)
	}
	return nil
}

func removeFile(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
