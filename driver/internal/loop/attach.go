//go:build linux

// Package loop manages loop devices. They are the host's, so other nodes and clusters compete for them.
package loop

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/claimcheck/claimcheck/driver/internal/device"
)

const controlMinor = 237

// Mode says how a file is attached.
type Mode struct {
	// ReadOnly devices refuse writes, and can share a file with one another.
	ReadOnly bool
	// Lasting devices stay until they are detached. It is for those that no mount will hold.
	Lasting bool
}

// Held is an attached loop device. Unless it is lasting, it detaches itself once it is closed and
// nothing else, such as a mount, has it open; so a process that dies half-way leaks nothing.
type Held struct {
	device.Block
	file *os.File
}

// Close gives up this hold on the device.
func (h *Held) Close() { _ = h.file.Close() }

// Attach puts a tagged loop device on a file, or returns ErrInUse if the file has one that it
// cannot share with.
func Attach(ctx context.Context, path, tag string, mode Mode) (*Held, error) {
	info := unix.LoopInfo64{}
	copy(info.File_name[:len(info.File_name)-1], tag)
	if !mode.Lasting {
		info.Flags |= unix.LO_FLAGS_AUTOCLEAR
	}
	access, lock := os.O_RDWR, int16(unix.F_WRLCK)
	if mode.ReadOnly {
		// The kernel makes the device as read-only as the open file.
		access, lock = os.O_RDONLY, unix.F_RDLCK
	}
	backing, err := os.OpenFile(path, access, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = backing.Close() }()
	if err := claim(backing, lock); err != nil {
		return nil, err
	}
	control, err := device.OpenControl("/dev/loop-control", controlMinor)
	if err != nil {
		return nil, err
	}
	defer func() { _ = control.Close() }()

	for {
		held, err := attachToFree(control, backing, info)
		if !lostRace(err) {
			return held, err
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("finding a free loop device: %w", err)
		case <-time.After(rand.N(10 * time.Millisecond)):
		}
	}
}

// lostRace recognises a device that someone else took, or is still taking down.
func lostRace(err error) bool {
	return errors.Is(err, unix.EBUSY) || errors.Is(err, unix.ENXIO) || errors.Is(err, unix.EAGAIN)
}

func attachToFree(control, backing *os.File, info unix.LoopInfo64) (*Held, error) {
	index, err := unix.IoctlRetInt(int(control.Fd()), unix.LOOP_CTL_GET_FREE)
	if err != nil {
		return nil, fmt.Errorf("asking for a loop device: %w", err)
	}
	block, err := device.Named(fmt.Sprintf("loop%d", index))
	if err != nil {
		return nil, err
	}
	file, err := block.Open(os.O_RDWR)
	if err != nil {
		return nil, err
	}
	if err := configure(int(file.Fd()), int(backing.Fd()), info); err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("attaching %s: %w", block.Path, err)
	}
	return &Held{Block: block, file: file}, nil
}

func configure(loop, backing int, info unix.LoopInfo64) error {
	err := unix.IoctlLoopConfigure(loop, &unix.LoopConfig{Fd: uint32(backing), Info: info})
	if !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOTTY) {
		return err
	}
	// Before Linux 5.8 it takes two steps.
	if err := unix.IoctlSetInt(loop, unix.LOOP_SET_FD, backing); err != nil {
		return err
	}
	if err := unix.IoctlLoopSetStatus64(loop, &info); err != nil {
		_ = unix.IoctlSetInt(loop, unix.LOOP_CLR_FD, 0)
		return err
	}
	return nil
}

// Refresh gives a loop device the present size of its file.
func Refresh(block device.Block) error {
	file, err := block.Open(os.O_RDONLY)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := unix.IoctlSetInt(int(file.Fd()), unix.LOOP_SET_CAPACITY, 0); err != nil {
		return fmt.Errorf("resizing %s: %w", block.Path, err)
	}
	return nil
}
