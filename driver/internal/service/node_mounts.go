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
	if err != nil || mounted == nil || mounted.Device.Path != stage.Device {
		return nil, err
	}
	return mounted, nil
}

// stagedMount returns nil unless the volume is mounted at its staging path.
func (n *Node) stagedMount(volume *store.Volume) (*filesystem.Mount, error) {
	if stage := volume.Stages[n.name]; stage != nil {
		return n.mountOf(volume, stage.Path)
	}
	return nil, nil
}

// unmount leaves alone whatever is not this volume.
func (n *Node) unmount(volume *store.Volume, path string) error {
	if mounted, err := n.mountOf(volume, path); err != nil || mounted == nil {
		return err
	}
	return filesystem.Unmount(path)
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
