//go:build linux

package service

import (
	"context"
	"errors"

	"github.com/claimcheck/claimcheck/driver/internal/device"
	"github.com/claimcheck/claimcheck/driver/internal/devmapper"
	"github.com/claimcheck/claimcheck/driver/internal/filesystem"
	"github.com/claimcheck/claimcheck/driver/internal/loop"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// bindView publishes a read-only device on top of a writable one. A read-only mount of a device's
// node would not stop writes to the device.
func bindView(ctx context.Context, under device.Block, tag, target string) error {
	if err := under.EnsureNode(); err != nil {
		return err
	}
	view, err := loop.Attach(ctx, under.Path, tag, loop.Mode{ReadOnly: true, Lasting: true})
	if err != nil {
		return err
	}
	if err := filesystem.BindDevice(view.Block, target); err != nil {
		return errors.Join(err, view.Detach())
	}
	view.Close()
	return nil
}

// asBlockMount describes a mount by the device that its file leads to, or returns nil if that is
// neither the staged device nor a view of it.
func asBlockMount(stage *store.Stage, mounted *filesystem.Mount) *filesystem.Mount {
	bound, isNode := mounted.BoundDevice()
	staged := device.Block{Path: stage.Device, Number: stage.DeviceNumber}
	switch {
	case isNode && bound.Number == staged.Number:
		return &filesystem.Mount{Path: mounted.Path, Device: staged, ReadOnly: stage.ReadOnly}
	case isNode && loop.IsOn(bound, staged):
		return &filesystem.Mount{Path: mounted.Path, Device: bound, ReadOnly: true}
	}
	return nil
}

// detachBlock removes a block stage's loop devices. It goes by the tag, since a stage that was cut
// short has recorded no device. Whatever is still stacked on them, after a crash of the plugin or
// of the node, goes too.
func detachBlock(tag string, staged *filesystem.Mount) error {
	mappings, err := devmapper.List(tag)
	if err != nil {
		return err
	}
	devices, err := loop.Tagged(tag)
	if err != nil {
		return err
	}
	if staged != nil && len(devices) == 0 {
		devices = loop.Orphan(staged.Device)
	}
	numbers := loop.Numbers(devices)
	for _, mapping := range mappings {
		numbers = append(numbers, mapping.Number)
	}
	above, err := loop.Above(numbers...)
	return errors.Join(err, loop.DetachAll(append(devices, above...)))
}

// refreshViews passes a device's new size up to its views.
func refreshViews(under device.Block) error {
	views, err := loop.Above(under.Number)
	if err != nil {
		return err
	}
	defer loop.CloseAll(views)
	for _, view := range views {
		if err := loop.Refresh(view.Block); err != nil {
			return err
		}
	}
	return nil
}
