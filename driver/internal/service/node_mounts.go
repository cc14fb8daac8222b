//go:build linux

package service

import (
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/filesystem"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// mountOf returns the mount at the path if it is this volume's, and otherwise nil.
func (n *Node) mountOf(volume *store.Volume, path string) (*filesystem.Mount, error) {
	stage := volume.Stages[n.name]
	if stage == nil {
		return nil, nil
	}
	mounted, err := filesystem.MountAt(path)
	switch {
	case err != nil || mounted == nil:
		return nil, err
	case stage.Block:
		return asBlockMount(stage, mounted), nil
	case mounted.Device.Path != stage.Device:
		return nil, nil
	}
	return mounted, nil
}

// stagedMount returns nil unless the volume is mounted at its staging path.
func (n *Node) stagedMount(volume *store.Volume) (*filesystem.Mount, error) {
	if stage := volume.Stages[n.name]; stage != nil {
		return n.mountOf(volume, stage.MountPoint())
	}
	return nil, nil
}

// inUseAt is mountOf for a path that may also be a block volume's staging directory.
func (n *Node) inUseAt(volume *store.Volume, path string) (*filesystem.Mount, error) {
	if stage := volume.Stages[n.name]; stage != nil && stage.Path == path {
		path = stage.MountPoint()
	}
	mounted, err := n.mountOf(volume, path)
	if err == nil && mounted == nil {
		return nil, status.Errorf(codes.NotFound, "the volume %s is not mounted at %q", volume.ID, path)
	}
	return mounted, err
}

// unmountDeleted serves a volume that was detached by force and deleted while it was mounted. No
// state is left to say which device was its own, so the caller's path is trusted.
func (n *Node) unmountDeleted(volumeID, path string) (store.ID, error) {
	id, err := store.ParseID(volumeID)
	if err != nil {
		return id, err
	}
	return id, filesystem.Unmount(path)
}

func vacant(path string) error {
	mounted, err := filesystem.MountAt(path)
	if err != nil || mounted == nil {
		return err
	}
	return status.Errorf(codes.AlreadyExists, "%s is mounted at %s", mounted.Device.Path, path)
}
