//go:build linux

// Package devmapper asks the device mapper the little that must work without cryptsetup.
package devmapper

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/claimcheck/claimcheck/driver/internal/device"
)

const controlMinor = 236

// Mapping is one mapped device.
type Mapping struct {
	device.Block
	Name string
	// KernelName is such as "dm-3".
	KernelName string
}

// HasCrypt reports whether the kernel has dm-crypt. Asking loads the modules, if there are any.
func HasCrypt() bool {
	if ioctl(unix.DM_GET_TARGET_VERSION, "crypt", 0) == nil {
		return true
	}
	// That request came with Linux 5.4.
	_, err := os.Stat("/sys/module/dm_crypt")
	return err == nil
}

// List returns the mappings whose name starts with the prefix.
func List(prefix string) ([]Mapping, error) {
	kernelNames, err := device.Names("dm-")
	if err != nil {
		return nil, err
	}
	var mappings []Mapping
	for _, kernelName := range kernelNames {
		// Others remove their mappings while this runs.
		name, err := device.Attribute(kernelName, "dm/name")
		if err != nil || !strings.HasPrefix(name, prefix) {
			continue
		}
		if block, err := device.Named(kernelName); err == nil {
			block.Path = "/dev/mapper/" + name
			mappings = append(mappings, Mapping{Block: block, Name: name, KernelName: kernelName})
		}
	}
	return mappings, nil
}

// RemoveWhenUnused removes a mapping now, or else when its last user goes.
func RemoveWhenUnused(name string) error {
	if err := ioctl(unix.DM_DEV_REMOVE, name, unix.DM_DEFERRED_REMOVE); err != nil && !errors.Is(err, unix.ENXIO) {
		return fmt.Errorf("removing the mapping %s: %w", name, err)
	}
	return nil
}

func ioctl(request uintptr, name string, flags uint32) error {
	control, err := device.OpenControl("/dev/mapper/control", controlMinor)
	if err != nil {
		return err
	}
	defer func() { _ = control.Close() }()

	var message struct {
		unix.DmIoctl
		_ [1024]byte // for the answer
	}
	message.Version = [3]uint32{unix.DM_VERSION_MAJOR, 0, 0}
	message.Data_size = uint32(unsafe.Sizeof(message))
	message.Data_start = unix.SizeofDmIoctl
	message.Flags = flags
	copy(message.Name[:len(message.Name)-1], name)
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, control.Fd(), request, uintptr(unsafe.Pointer(&message))); errno != 0 {
		return errno
	}
	return nil
}
