//go:build linux

// Package device makes device nodes, which nothing else does where there is no udev.
package device

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	sysBlock  = "/sys/block"
	miscMajor = 10
)

// Block is a block device.
type Block struct {
	Path   string
	Number uint64
}

// Named returns the device that the kernel calls name, such as "loop9".
func Named(name string) (Block, error) {
	text, err := Attribute(name, "dev")
	if err != nil {
		return Block{}, err
	}
	var major, minor uint32
	if _, err := fmt.Sscanf(text, "%d:%d", &major, &minor); err != nil {
		return Block{}, fmt.Errorf("reading the number of %s: %w", name, err)
	}
	return Block{Path: "/dev/" + name, Number: unix.Mkdev(major, minor)}, nil
}

// Names lists the kernel's block devices that start with the prefix.
func Names(prefix string) ([]string, error) {
	entries, err := os.ReadDir(sysBlock)
	var names []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// Attribute reads one of a block device's files in sysfs.
func Attribute(name, attribute string) (string, error) {
	data, err := os.ReadFile(filepath.Join(sysBlock, name, attribute))
	return strings.TrimSpace(string(data)), err
}

// Under returns the one device that a stacked device is built on.
func Under(name string) (Block, error) {
	entries, err := os.ReadDir(filepath.Join(sysBlock, name, "slaves"))
	if err != nil {
		return Block{}, err
	}
	if len(entries) != 1 {
		return Block{}, fmt.Errorf("%s is built on %d devices, not one", name, len(entries))
	}
	return Named(entries[0].Name())
}

// EnsureNode makes the device's path lead to it.
func (b Block) EnsureNode() error {
	var stat unix.Stat_t
	if unix.Stat(b.Path, &stat) == nil {
		if stat.Mode&unix.S_IFMT == unix.S_IFBLK && stat.Rdev == b.Number {
			return nil
		}
		if err := os.Remove(b.Path); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(b.Path), 0o755); err != nil {
		return err
	}
	if err := unix.Mknod(b.Path, unix.S_IFBLK|0o600, int(b.Number)); err != nil && !errors.Is(err, unix.EEXIST) {
		return fmt.Errorf("making %s: %w", b.Path, err)
	}
	return nil
}

// Open opens the device, making its node if need be.
func (b Block) Open(flags int) (*os.File, error) {
	if err := b.EnsureNode(); err != nil {
		return nil, err
	}
	return os.OpenFile(b.Path, flags, 0)
}

// OpenControl opens a driver's control device. If the path is missing it uses a node of its own,
// and removes it again: the kernel may turn out not to have that driver.
func OpenControl(path string, minor uint32) (*os.File, error) {
	if file, err := os.OpenFile(path, os.O_RDWR, 0); !errors.Is(err, os.ErrNotExist) {
		return file, err
	}
	temporary := "/dev/.claimcheck-" + rand.Text()
	if err := unix.Mknod(temporary, unix.S_IFCHR|0o600, int(unix.Mkdev(miscMajor, minor))); err != nil {
		return nil, fmt.Errorf("making a node for %s: %w", path, err)
	}
	defer func() { _ = os.Remove(temporary) }()
	return os.OpenFile(temporary, os.O_RDWR, 0)
}

// Numbered returns the device that has the number.
func Numbered(number uint64) (Block, error) {
	link, err := os.Readlink(fmt.Sprintf("/sys/dev/block/%d:%d", unix.Major(number), unix.Minor(number)))
	return Block{Path: "/dev/" + filepath.Base(link), Number: number}, err
}

// Bytes is the size of the device.
func (b Block) Bytes() (int64, error) {
	const sectorBytes = 512
	text, err := os.ReadFile(fmt.Sprintf("/sys/dev/block/%d:%d/size", unix.Major(b.Number), unix.Minor(b.Number)))
	if err != nil {
		return 0, err
	}
	sectors, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	return sectors * sectorBytes, err
}
