//go:build linux

package filesystem

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
	mount "k8s.io/mount-utils"

	"github.com/claimcheck/claimcheck/driver/internal/device"
)

// Making a mounter runs umount to see how it behaves, so it waits for first use.
var mounter = sync.OnceValue(func() mount.Interface { return mount.NewWithoutSystemd("") })

// Mount is an entry of the mount table.
type Mount struct {
	Path     string
	Device   device.Block
	Kind     string
	ReadOnly bool
}

// Mounts reads the mount table, oldest entry first.
func Mounts() ([]Mount, error) {
	entries, err := mountinfo.GetMounts(nil)
	if err != nil {
		return nil, err
	}
	mounts := make([]Mount, len(entries))
	for i, entry := range entries {
		mounts[i] = Mount{
			Path:     entry.Mountpoint,
			Device:   device.Block{Path: entry.Source, Number: unix.Mkdev(uint32(entry.Major), uint32(entry.Minor))},
			Kind:     entry.FSType,
			ReadOnly: slices.Contains(strings.Split(entry.Options, ","), "ro"),
		}
	}
	return mounts, nil
}

// MountAt returns what is mounted at the path, or nil. It does not touch the path itself, whose
// filesystem may be broken.
func MountAt(path string) (*Mount, error) {
	path = filepath.Clean(path)
	parent, err := filepath.EvalSymlinks(filepath.Dir(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	mounts, err := Mounts()
	if err != nil {
		return nil, err
	}
	return topmost(mounts, filepath.Join(parent, filepath.Base(path))), nil
}

func topmost(mounts []Mount, path string) *Mount {
	for _, mounted := range slices.Backward(mounts) {
		if mounted.Path == path {
			return &mounted
		}
	}
	return nil
}

// MountHolding returns the mount that an existing file is on.
func MountHolding(path string) (*Mount, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	mounts, err := Mounts()
	if err != nil {
		return nil, err
	}
	for dir := path; ; dir = filepath.Dir(dir) {
		if mounted := topmost(mounts, dir); mounted != nil {
			return mounted, nil
		}
		if dir == filepath.Dir(dir) {
			return nil, fmt.Errorf("%s is on no mount", path)
		}
	}
}

// MountDevice mounts a device on a directory, which it creates.
func MountDevice(device, path, kind string, options []string) error {
	if err := os.MkdirAll(path, 0o750); err != nil {
		return err
	}
	if kind == XFS {
		// Copies and fellow readers have the same UUID, and all nodes have the same kernel.
		options = append(slices.Clip(options), "nouuid")
	}
	return mounter().Mount(device, path, kind, options)
}

// Bind mounts a directory on another, which it creates.
func Bind(source, target string, readOnly bool) (err error) {
	if err := os.MkdirAll(target, 0o750); err != nil {
		return err
	}
	if !readOnly {
		return bind(source, target)
	}
	// A remount does not propagate, so the node would keep a writable mount. A bind of a mount that
	// is read-only already is read-only everywhere.
	if bindReadOnly(source, target) == nil {
		return nil
	}
	// Before Linux 5.12 that mount needs a path, where it stays if this process is killed.
	step, err := os.MkdirTemp("", "read-only-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, Unmount(step), os.Remove(step)) }()
	if err := mounter().Mount(source, step, "", []string{"bind", "ro"}); err != nil {
		return err
	}
	return bind(step, target)
}

func bindReadOnly(source, target string) error {
	tree, err := unix.OpenTree(unix.AT_FDCWD, source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(tree) }()
	if err := unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
		return err
	}
	return unix.MoveMount(tree, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

// BindDevice mounts a device's node on a file, which it creates.
func BindDevice(block device.Block, target string) error {
	if err := errors.Join(block.EnsureNode(), os.MkdirAll(filepath.Dir(target), 0o750)); err != nil {
		return err
	}
	// Unlike open, this leaves no descriptor that could keep the file busy.
	if err := unix.Mknod(target, unix.S_IFREG|0o600, 0); err != nil && !errors.Is(err, unix.EEXIST) {
		return fmt.Errorf("making %s: %w", target, err)
	}
	return bind(block.Path, target)
}

// BoundDevice returns the device whose node is mounted here, if it is that kind of mount.
func (m Mount) BoundDevice() (device.Block, bool) {
	// Nodes come from /dev. Any other filesystem might hang when it is touched.
	var stat unix.Stat_t
	if !strings.HasSuffix(m.Kind, "tmpfs") || unix.Lstat(m.Path, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFBLK {
		return device.Block{}, false
	}
	block, err := device.Numbered(stat.Rdev)
	return block, err == nil
}

func bind(source, target string) error {
	if err := unix.Mount(source, target, "", unix.MS_BIND, ""); err != nil {
		return fmt.Errorf("binding %s to %s: %w", source, target, err)
	}
	return nil
}

// Unmount succeeds if nothing is mounted at the path.
func Unmount(path string) error { return unmount(path, 0) }

// Abandon takes a mount out of the table even if it is busy, and cuts off its FUSE server if it has one.
func Abandon(path string) error { return unmount(path, unix.MNT_FORCE|unix.MNT_DETACH) }

func unmount(path string, flags int) error {
	err := unix.Unmount(path, flags|unix.UMOUNT_NOFOLLOW)
	if err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOENT) {
		return fmt.Errorf("unmounting %s: %w", path, err)
	}
	return nil
}
