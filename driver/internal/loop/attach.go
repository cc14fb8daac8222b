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

// Held is an attached loop device. It detaches itself once it is closed and nothing else, such as a
// mount, has it open; so a process that dies half-way leaks nothing.
type Held struct {
	device.Block
	file *os.File
}

// Close gives up this hold on the device.
func (h *Held) Close() { _ = h.file.Close() }

// Attach puts a tagged loop device on a file, or returns ErrInUse if the file has one.
func Attach(ctx context.Context, path, tag string) (*Held, error) {
	backing, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = backing.Close() }()
	if err := claim(backing); err != nil {
		return nil, err
	}
	control, err := device.OpenControl("/dev/loop-control", controlMinor)
	if err != nil {
		return nil, err
	}
	defer func() { _ = control.Close() }()

	for {
		held, err := attachToFree(control, backing, tag)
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

func attachToFree(control, backing *os.File, tag string) (*Held, error) {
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
	if err := configure(int(file.Fd()), int(backing.Fd()), tag); err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("attaching %s: %w", block.Path, err)
	}
	return &Held{Block: block, file: file}, nil
}

func configure(loop, backing int, tag string) error {
	info := unix.LoopInfo64{Flags: unix.LO_FLAGS_AUTOCLEAR}
	copy(info.File_name[:len(info.File_name)-1], tag)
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
