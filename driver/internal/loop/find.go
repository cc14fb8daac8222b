//go:build linux

package loop

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/claimcheck/claimcheck/driver/internal/device"
)

const statusTimeout = time.Second

// Tagged holds every loop device whose tag starts with the prefix. While held, a device cannot
// detach and pass to another owner. A file's name must be the start of the tag that it is attached
// with, or the whole of it, before any extension.
func Tagged(prefix string) ([]*Held, error) {
	// A FUSE export is a mount of a single file, and has no name left once the container that
	// opened it has gone.
	likely := func(path string) bool {
		file := filepath.Base(path)
		return file == "/" || strings.HasPrefix(file, prefix) || strings.HasPrefix(prefix, strings.TrimSuffix(file, filepath.Ext(file)))
	}
	return find(likely, func(held *Held) bool {
		if strings.HasPrefix(filepath.Base(backingPath(filepath.Base(held.Path))), prefix) {
			return true
		}
		info, err := held.status()
		return err == nil && strings.HasPrefix(unix.ByteSliceToString(info.File_name[:]), prefix)
	})
}

// Above holds every loop device that is stacked on one of these devices, directly or not, the
// lowest first. The kubelet puts one on each block volume that a pod uses.
func Above(numbers ...uint64) ([]*Held, error) {
	var all []*Held
	for len(numbers) > 0 {
		layer, err := find(maybeDevice, func(held *Held) bool {
			info, err := held.status()
			return err == nil && slices.Contains(numbers, info.Rdevice)
		})
		if err != nil {
			CloseAll(all)
			return nil, err
		}
		all, numbers = append(all, layer...), Numbers(layer)
	}
	return all, nil
}

// maybeDevice rules out images and exports. A mapping is named like an export, but under its own directory.
func maybeDevice(path string) bool {
	return !strings.HasPrefix(filepath.Base(path), "claimcheck-") || filepath.Base(filepath.Dir(path)) == "mapper"
}

// IsOn reports whether the upper device is a loop device directly on the lower.
func IsOn(upper, lower device.Block) bool {
	held, err := hold(upper)
	if err != nil {
		return false
	}
	defer held.Close()
	info, err := held.status()
	return err == nil && info.Rdevice == lower.Number
}

// Orphan holds the device if its file's FUSE server has gone, so that its tag cannot be read.
func Orphan(block device.Block) []*Held {
	held, err := hold(block)
	if err != nil {
		return nil
	}
	if _, err := held.status(); errors.Is(err, unix.ENOTCONN) {
		return []*Held{held}
	}
	held.Close()
	return nil
}

// Numbers lists the devices' numbers.
func Numbers(devices []*Held) []uint64 {
	numbers := make([]uint64, len(devices))
	for i, held := range devices {
		numbers[i] = held.Number
	}
	return numbers
}

// CloseAll gives up the holds.
func CloseAll(devices []*Held) {
	for _, held := range devices {
		held.Close()
	}
}

// DetachAll detaches the devices, the last first.
func DetachAll(devices []*Held) error {
	var errs []error
	for _, held := range slices.Backward(devices) {
		errs = append(errs, held.Detach())
	}
	return errors.Join(errs...)
}

// find opens only the devices whose file has a likely name: other owners' are best left alone.
func find(likely func(path string) bool, wanted func(*Held) bool) ([]*Held, error) {
	all, err := device.Names("loop")
	if err != nil {
		return nil, err
	}
	var found []*Held
	for _, name := range all {
		if path := backingPath(name); path == "" || !likely(path) {
			continue
		}
		// A device that cannot be opened has just been detached.
		block, err := device.Named(name)
		if err != nil {
			continue
		}
		held, err := hold(block)
		if err != nil {
			continue
		}
		if wanted(held) {
			found = append(found, held)
		} else {
			held.Close()
		}
	}
	return found, nil
}

func hold(block device.Block) (*Held, error) {
	file, err := block.Open(os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	return &Held{Block: block, file: file}, nil
}

// Detach is for a lasting device, which cannot have passed to another owner.
func Detach(block device.Block) error {
	held, err := hold(block)
	if err != nil {
		return err
	}
	return held.Detach()
}

// Detach closes the device, and has it detach as soon as it has no other user.
func (h *Held) Detach() error {
	defer h.Close()
	if err := unix.IoctlSetInt(int(h.file.Fd()), unix.LOOP_CLR_FD, 0); err != nil && !errors.Is(err, unix.ENXIO) {
		return fmt.Errorf("detaching %s: %w", h.Path, err)
	}
	return nil
}

// backingPath is empty for a free device.
func backingPath(name string) string {
	path, _ := device.Attribute(name, "loop/backing_file")
	return path
}

// status gives up after a while: the kernel asks the backing file's server, which may be stuck.
func (h *Held) status() (*unix.LoopInfo64, error) {
	type result struct {
		info *unix.LoopInfo64
		err  error
	}
	fd := int(h.file.Fd())
	done := make(chan result, 1)
	go func() {
		info, err := unix.IoctlLoopGetStatus64(fd)
		done <- result{info, err}
	}()
	select {
	case r := <-done:
		return r.info, r.err
	case <-time.After(statusTimeout):
		return nil, os.ErrDeadlineExceeded
	}
}
