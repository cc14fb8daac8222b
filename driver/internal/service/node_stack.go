//go:build linux

package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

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

// stage builds the stack from image to mounted filesystem or device file, or leaves nothing.
func (n *Node) stage(ctx context.Context, volume *store.Volume, stage *store.Stage, req *csi.NodeStageVolumeRequest) error {
	// An earlier attempt may have been cut short.
	if earlier := volume.Stages[n.name]; earlier != nil {
		if err := n.takeDown(ctx, volume, earlier); err != nil {
			return err
		}
	}
	if volume.Stages == nil {
		volume.Stages = map[string]*store.Stage{}
	}
	volume.Stages[n.name] = stage
	if err := n.store.Put(volume); err != nil {
		return err
	}

	err := n.openAndMount(ctx, volume, stage, req)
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

func (n *Node) openAndMount(ctx context.Context, volume *store.Volume, stage *store.Stage, req *csi.NodeStageVolumeRequest) error {
	if volume.Folder {
		return n.bindFolder(volume, stage)
	}
	if stage.ReadOnly && !stage.Block && (volume.Filesystem == "" || volume.Unsettled) {
		if err := n.prepareForReaders(ctx, volume, stage, req); err != nil {
			return err
		}
	}
	block, done, err := n.openImage(ctx, volume, n.image(volume.ID, stage), req.GetSecrets())
	if err != nil {
		return err
	}
	defer done()

	if stage.Block {
		stage.Device, stage.DeviceNumber = block.Path, block.Number
		volume.Raw = volume.Raw || !stage.ReadOnly
		if err := n.store.Put(volume); err != nil {
			return err
		}
		return filesystem.BindDevice(block, stage.MountPoint())
	}
	if err := n.prepare(ctx, volume, stage, block, req.GetVolumeCapability()); err != nil {
		return err
	}
	options := req.GetVolumeCapability().GetMount().GetMountFlags()
	if stage.ReadOnly {
		options = append(slices.Clip(options), "ro")
	}
	return filesystem.MountDevice(block.Path, stage.Path, volume.Filesystem, options)
}

// prepare leaves a filesystem on the device that is ready to be mounted, and records both.
func (n *Node) prepare(ctx context.Context, volume *store.Volume, stage *store.Stage, block device.Block, capability *csi.VolumeCapability) (err error) {
	switch {
	case volume.Raw:
		if volume.Filesystem, err = filesystem.Probe(block); err != nil {
			return err
		}
		if volume.Filesystem == "" {
			return status.Errorf(codes.FailedPrecondition, "the volume %s was used as a block device and has no filesystem; making one would destroy its data", volume.ID)
		}
		if err := suits(volume, capability); err != nil {
			return err
		}
	case volume.Filesystem == "":
		kind := cmp.Or(capability.GetMount().GetFsType(), filesystem.Default)
		if err := filesystem.Format(ctx, block.Path, kind); err != nil {
			return err
		}
		volume.Filesystem = kind
	}
	stage.Device, stage.DeviceNumber = block.Path, block.Number
	if err := n.store.Put(volume); err != nil || !volume.Unsettled {
		return err
	}
	// A caller that gives up must not cut a resize short.
	if err := filesystem.Settle(context.WithoutCancel(ctx), block, volume.Filesystem, stage.Path); err != nil {
		return err
	}
	volume.Unsettled = false
	return n.store.Put(volume)
}

// prepareForReaders has the first reader do the writing that a read-only device would refuse.
func (n *Node) prepareForReaders(ctx context.Context, volume *store.Volume, stage *store.Stage, req *csi.NodeStageVolumeRequest) error {
	image := n.image(volume.ID, stage)
	image.Mode.ReadOnly = false
	block, done, err := n.openImage(ctx, volume, image, req.GetSecrets())
	if err != nil {
		return err
	}
	err = n.prepare(ctx, volume, stage, block, req.GetVolumeCapability())
	done()
	if err != nil {
		return err
	}
	return n.takeDown(ctx, volume, stage)
}

func (n *Node) bindFolder(volume *store.Volume, stage *store.Stage) error {
	// Only the mount table knows what the store's device is called.
	source := n.store.ImagePath(volume.ID)
	holder, err := filesystem.MountHolding(source)
	if err != nil {
		return err
	}
	stage.Device = holder.Device.Path
	if err := n.store.Put(volume); err != nil {
		return err
	}
	return filesystem.Bind(source, stage.Path, stage.ReadOnly)
}

// openImage returns the plaintext device. Unless it is lasting or mounted, it may vanish after done.
func (n *Node) openImage(ctx context.Context, volume *store.Volume, image luks.Image, secrets map[string]string) (block device.Block, done func(), err error) {
	if !volume.Encrypted {
		held, err := loop.Attach(ctx, image.Path, image.Tag, image.Mode)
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
	if err := n.store.Put(volume); err != nil {
		return block, nil, err
	}
	return n.crypt.Open(ctx, image, passphrase)
}

func (n *Node) unstage(ctx context.Context, volume *store.Volume) error {
	if err := n.takeDown(ctx, volume, volume.Stages[n.name]); err != nil {
		return err
	}
	delete(volume.Stages, n.name)
	return n.store.PutEvenIfFull(volume)
}

// takeDown undoes whatever part of this node's stage was done. It returns once every write has
// reached the image, and another node could take it.
func (n *Node) takeDown(ctx context.Context, volume *store.Volume, stage *store.Stage) error {
	image := n.image(volume.ID, stage)
	staged, err := n.stagedMount(volume)
	if err != nil {
		return err
	}
	if staged != nil {
		if err := filesystem.Unmount(staged.Path); err != nil {
			return err
		}
	}
	if stage.Block {
		// The kubelet removes the staging directory only if it is empty.
		if err := errors.Join(detachBlock(image.Tag, staged), removeFile(stage.MountPoint())); err != nil {
			return err
		}
	}
	if volume.Encrypted {
		if err := n.crypt.Close(ctx, image); err != nil {
			return err
		}
	}
	// The image may rightly be in use on another node: by a fellow reader, or after a forced detach.
	if volume.Folder || len(volume.Stages) > 1 {
		return nil
	}
	return loop.WaitUnused(ctx, image.Path)
}

// unstageDeleted has no state to say how the volume was staged, and so undoes every kind of stage.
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
	stage := &store.Stage{Path: path, Tag: n.store.NodeTag(id, n.name), Block: true}
	if err := filesystem.Unmount(stage.MountPoint()); err != nil {
		return err
	}
	return errors.Join(
		removeFile(stage.MountPoint()), detachBlock(stage.Tag, nil),
		n.crypt.Close(ctx, n.image(id, stage)), n.crypt.Close(ctx, n.image(id, &store.Stage{})),
	)
}

func (n *Node) image(id store.ID, stage *store.Stage) luks.Image {
	return luks.Image{
		Path: n.store.ImagePath(id), Tag: cmp.Or(stage.Tag, n.store.Tag(id)),
		Mode: loop.Mode{ReadOnly: stage.ReadOnly, Lasting: stage.Block},
	}
}
