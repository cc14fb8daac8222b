//go:build linux

// Package release gives back to the host what a node holds of a store, before the node is
// destroyed. It runs no programs and takes no locks, and does not care for unwritten data.
package release

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/driver/internal/device"
	"github.com/claimcheck/claimcheck/driver/internal/devmapper"
	"github.com/claimcheck/claimcheck/driver/internal/filesystem"
	"github.com/claimcheck/claimcheck/driver/internal/loop"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// Run releases the store at root. A device that a pod or another node still uses goes with its
// last user.
func Run(ctx context.Context, root string) error {
	s, err := store.OpenExisting(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	// A system call cannot be cancelled, only left behind.
	done := make(chan error, 1)
	go func() { done <- release(s) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return fmt.Errorf("releasing the store's devices: %w", ctx.Err())
	}
}

// release goes on after an error, to leave as little as it can.
func release(s *store.Store) error {
	// Devices are found first: they can no longer be told apart once their export is cut off.
	loops, loopsErr := loop.Tagged(s.TagPrefix())
	mappings, mappingsErr := devmapper.List(s.TagPrefix())
	mounts, mountsErr := filesystem.Mounts()
	errs := []error{loopsErr, mappingsErr, mountsErr}

	// Exports go before the filesystems on them. An unmount would wait for ever on a helper that is
	// stuck or dying, whereas on an aborted export its writes fail at once.
	for _, mounted := range mounts {
		if strings.HasPrefix(mounted.Kind, "fuse") && strings.HasPrefix(filepath.Base(mounted.Path), s.TagPrefix()) {
			errs = append(errs, filesystem.Abandon(mounted.Path))
		}
	}

	ours, raw, folders := stagedDevices(s, mounts)
	for _, block := range raw {
		loops = append(loops, loop.Orphan(block)...)
	}
	ours = append(ours, loop.Numbers(loops)...)
	for _, mapping := range mappings {
		ours = append(ours, mapping.Number)
	}
	above, err := loop.Above(ours...)
	errs = append(errs, err)
	ours = append(ours, loop.Numbers(above)...)

	for _, mounted := range slices.Backward(mounts) {
		bound, isNode := mounted.BoundDevice()
		if slices.Contains(ours, mounted.Device.Number) || slices.Contains(folders, mounted.Path) || isNode && slices.Contains(ours, bound.Number) {
			errs = append(errs, filesystem.Abandon(mounted.Path))
		}
	}
	errs = append(errs, loop.DetachAll(above))
	for _, mapping := range mappings {
		errs = append(errs, devmapper.RemoveWhenUnused(mapping.Name))
	}
	return errors.Join(append(errs, loop.DetachAll(loops))...)
}

// stagedDevices finds devices by where they are mounted, for those whose helper is dead and whose
// tag can therefore not be read. Folders go by their paths, since their device is the store's own.
func stagedDevices(s *store.Store, mounts []filesystem.Mount) (withFilesystem []uint64, raw []device.Block, folders []string) {
	// Damaged state must not stop the rest of the release.
	ids, _ := s.IDs()
	for _, id := range ids {
		volume, err := s.Get(id)
		if err != nil {
			continue
		}
		for _, stage := range volume.Stages {
			for _, mounted := range mounts {
				if mounted.Path != stage.MountPoint() {
					continue
				}
				if bound, isNode := mounted.BoundDevice(); isNode {
					raw = append(raw, bound)
				} else if mounted.Device.Path == stage.Device && !volume.Folder {
					withFilesystem = append(withFilesystem, mounted.Device.Number)
				} else if mounted.Device.Path == stage.Device {
					folders = append(folders, stage.Path)
					folders = append(folders, stage.Targets...)
				}
			}
		}
	}
	return withFilesystem, raw, folders
}
