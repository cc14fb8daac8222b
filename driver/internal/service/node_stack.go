//go:build linux

package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/device"
	"github.com/claimcheck/claimcheck/driver/internal/filesystem"
	"github.com/claimcheck/claimcheck/driver/internal/loop"
	"github.com/claimcheck/claimcheck/driver/internal/luks"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// stage builds the stack from image to mounted filesystem, or leaves nothing.
func (n *Node) stage(ctx context.Context, volume *store.Volume, req *csi.NodeStageVolumeRequest) error {
	// An earlier attempt may have been cut short.
	if err := n.closeImage(ctx, volume); err != nil {
		return err
	}
	if volume.Stages == nil {
		volume.Stages = map[string]*store.Stage{}
	}
	volume.Stages[n.name] = &store.Stage{Path: req.GetStagingTargetPath()}

	err := n.openAndMount(ctx, volume, req)
	if err == nil {
		return nil
	}
	if n.store.Full() {
		err = fmt.Errorf("%w: %w", unix.ENOSPC, err)
	}
	// The kubelet sends no NodeUnstageVolume after a final error.
	if undoErr := n.unstage(context.WithoutCancel(ctx), volume); undoErr != nil {
		return fmt.Errorf("%w; and undoing it: %s", err, undoErr.Error())
	}
	return err
}

func (n *Node) openAndMount(ctx context.Context, volume *store.Volume, req *csi.NodeStageVolumeRequest) error {
	if volume.Folder {
		return n.bindFolder(volume, req.GetStagingTargetPath())
	}
	block, done, err := n.openImage(ctx, volume, req.GetSecrets())
	if err != nil {
		return err
	}
	defer done()

	wanted := req.GetVolumeCapability().GetMount()
	if volume.Filesystem == "" {
		kind := cmp.Or(wanted.GetFsType(), filesystem.Default)
		if err := filesystem.Format(ctx, block.Path, kind); err != nil {
			return err
		}
		volume.Filesystem = kind
	}
	volume.Stages[n.name].Device = block.Path
	if err := n.store.Put(volume); err != nil {
		return err
	}
	return filesystem.MountDevice(block.Path, req.GetStagingTargetPath(), volume.Filesystem, wanted.GetMountFlags())
}

func (n *Node) bindFolder(volume *store.Volume, path string) error {
	if err := filesystem.Bind(n.store.ImagePath(volume.ID), path, false); err != nil {
		return err
	}
	// Only the mount table knows what the store's device is called.
	mounted, err := filesystem.MountAt(path)
	if err != nil || mounted == nil {
		return errors.Join(fmt.Errorf("finding the mount at %s", path), err, filesystem.Unmount(path))
	}
	volume.Stages[n.name].Device = mounted.Device.Path
	return n.store.Put(volume)
}

// openImage returns the device for the filesystem. It may vanish after done, unless it is mounted.
func (n *Node) openImage(ctx context.Context, volume *store.Volume, secrets map[string]string) (block device.Block, done func(), err error) {
	image := n.image(volume.ID)
	if !volume.Encrypted {
		held, err := loop.Attach(ctx, image.Path, image.Tag)
		if err != nil {
			return block, nil, err
		}
		return held.Block, held.Close, nil
	}

	passphrase, err := passphraseFrom(secrets)
	if err != nil {
		return block, nil, err
	}
	if volume.HasLUKSHeader {
		err = luks.Verify(ctx, image, passphrase)
	} else {
		err = n.crypt.Format(ctx, image, passphrase)
	}
	if err != nil {
		return block, nil, err
	}
	volume.HasLUKSHeader = true
	// Unlike a loop device, an open LUKS volume outlives this process, so it is recorded first.
	if err := n.store.Put(volume); err != nil {
		return block, nil, err
	}
	return n.crypt.Open(ctx, image, passphrase)
}

func (n *Node) unstage(ctx context.Context, volume *store.Volume) error {
	if err := n.unmount(volume, volume.Stages[n.name].Path); err != nil {
		return err
	}
	if err := n.closeImage(ctx, volume); err != nil {
		return err
	}
	delete(volume.Stages, n.name)
	return n.store.Put(volume)
}

func (n *Node) unstageDeleted(ctx context.Context, volumeID, path string) error {
	id, err := n.unmountDeleted(volumeID, path)
	if err != nil {
		return err
	}
	unlock, err := n.store.Lock(ctx, id.String())
	if err != nil {
		return err
	}
	defer unlock()
	return n.crypt.Close(ctx, n.image(id))
}

// closeImage returns once every write has reached the image, and another node could take it.
func (n *Node) closeImage(ctx context.Context, volume *store.Volume) error {
	image := n.image(volume.ID)
	if volume.Encrypted {
		if err := n.crypt.Close(ctx, image); err != nil {
			return err
		}
	}
	// After a forced detach, the image may rightly be in use on another node.
	if volume.Folder || len(volume.AttachedTo) > 0 && !volume.IsAttachedTo(n.name) {
		return nil
	}
	return loop.WaitUnused(ctx, image.Path)
}

// grow enlarges each layer in turn, and touches none before all checks have passed.
func (n *Node) grow(ctx context.Context, volume *store.Volume, mounted *filesystem.Mount, least int64, secrets map[string]string) (int64, error) {
	image := n.image(volume.ID)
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
	return size, filesystem.Grow(ctx, mounted)
}

func (n *Node) image(id store.ID) luks.Image {
	return luks.Image{Path: n.store.ImagePath(id), Tag: n.store.Tag(id)}
}
