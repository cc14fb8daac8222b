//go:build linux

package fault

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/container-storage-interface/spec/lib/go/csi"

	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// These faults damage what a volume holds.

func walk(root string, visit func(path string, kind fs.FileMode) error) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return visit(path, entry.Type())
	})
}

func openToAll(root string, _ *store.Volume) error {
	return walk(root, func(path string, kind fs.FileMode) error {
		if kind == fs.ModeSymlink {
			return nil
		}
		return os.Chmod(path, 0o777)
	})
}

func resetRoot(root string, _ *store.Volume) error {
	return errors.Join(os.Chown(root, 0, 0), os.Chmod(root, 0o755))
}

func loseOwners(root string, before *store.Volume) error {
	if !before.Unsettled {
		return nil
	}
	return walk(root, func(path string, _ fs.FileMode) error { return os.Lchown(path, 0, 0) })
}

func loseLinks(root string, before *store.Volume) error {
	return walk(root, func(path string, kind fs.FileMode) error {
		if before.Unsettled && kind == fs.ModeSymlink {
			return os.Remove(path)
		}
		return nil
	})
}

func wipe(root string) error {
	entries, err := os.ReadDir(root)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(root, entry.Name())))
	}
	return err
}

// wipeIfStaged takes the mount that it finds for a stale folder.
func wipeIfStaged(root string, before *store.Volume) error {
	if len(before.Stages) == 0 {
		return nil
	}
	return wipe(root)
}

// wipeOnUnpublish removes the target with all that is in it, and only then unmounts.
func wipeOnUnpublish(inner csi.NodeServer) csi.NodeServer {
	return nodeHooks{NodeServer: inner, unpublish: func(ctx context.Context, req *csi.NodeUnpublishVolumeRequest) error {
		// A device or a read-only mount refuses, as it would a real driver.
		_ = wipe(req.GetTargetPath())
		return errorOf(inner.NodeUnpublishVolume(ctx, req))
	}}
}

func wipeBlockOnStage(inner csi.NodeServer) csi.NodeServer {
	return nodeHooks{NodeServer: inner, stage: func(ctx context.Context, req *csi.NodeStageVolumeRequest) error {
		if _, err := inner.NodeStageVolume(ctx, req); err != nil || req.GetVolumeCapability().GetBlock() == nil {
			return err
		}
		stage := store.Stage{Path: req.GetStagingTargetPath(), Block: true}
		device, err := os.OpenFile(stage.MountPoint(), os.O_WRONLY|os.O_SYNC, 0)
		if err != nil {
			return err
		}
		_, err = device.Write(make([]byte, 4096))
		return errors.Join(err, device.Close())
	}}
}

// followLinks puts a folder in the place of each link at the top that leads to one, as a server that resolves links would show it.
func followLinks(req *csi.NodePublishVolumeRequest) error {
	entries, err := os.ReadDir(req.GetTargetPath())
	for _, entry := range entries {
		path := filepath.Join(req.GetTargetPath(), entry.Name())
		if info, statErr := os.Stat(path); entry.Type() == fs.ModeSymlink && statErr == nil && info.IsDir() {
			err = errors.Join(err, os.Remove(path), os.Mkdir(path, info.Mode().Perm()))
		}
	}
	return err
}
