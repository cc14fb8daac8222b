//go:build linux

package luks

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/claimcheck/claimcheck/driver/internal/device"
	"github.com/claimcheck/claimcheck/driver/internal/loop"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// HelperDir holds the helper's socket and exports. It lies under the kubelet's directory because
// mounts propagate between pods there.
const HelperDir = "/var/lib/kubelet/plugins/claimcheck-crypt"

const socketName = "qmp.sock"

// HelperCommand is the command line of the daemon that the userspace backend drives.
func HelperCommand(dir string) []string {
	socket := strings.ReplaceAll(filepath.Join(dir, socketName), ",", ",,")
	return []string{
		"qemu-storage-daemon",
		"--chardev", "socket,id=qmp,server=on,wait=off,path=" + socket,
		"--monitor", "chardev=qmp",
	}
}

// userspace stacks image, qemu's LUKS driver, FUSE export and loop device.
type userspace struct {
	dir string
	// qemu talks to one client at a time.
	session sync.Mutex
}

// NewUserspace returns the backend that drives the helper in dir.
func NewUserspace(dir string) Backend { return &userspace{dir: dir} }

func (*userspace) Name() string { return "userspace" }

func (*userspace) Format(ctx context.Context, image Image, passphrase string) error {
	// qemu does not read LUKS2.
	return format(ctx, image, passphrase, "--type=luks1")
}

func (u *userspace) Open(ctx context.Context, image Image, passphrase string) (device.Block, func(), error) {
	name, export := nodeName(image), u.exportPath(image)
	err := u.withMonitor(ctx, func(m *monitor) error {
		// This file comes first and goes last: it tells Close that there may be something to undo.
		if err := os.WriteFile(export, nil, 0o600); err != nil {
			return err
		}
		if err := m.run("object-add", arguments{QOMType: "secret", ID: name, Data: []byte(passphrase), Format: "base64"}); err != nil {
			return err
		}
		err := m.run("blockdev-add", arguments{
			Driver: "luks", NodeName: name, KeySecret: name, ReadOnly: image.Mode.ReadOnly,
			File: &arguments{Driver: "file", Filename: image.Path},
		})
		if err := errors.Join(err, m.run("object-del", arguments{ID: name})); err != nil {
			return err
		}
		// An export that is not growable forbids block_resize.
		return m.run("block-export-add", arguments{
			Type: "fuse", ID: name, NodeName: name, Mountpoint: export, Writable: !image.Mode.ReadOnly, Growable: !image.Mode.ReadOnly,
		})
	})
	if err != nil {
		return device.Block{}, nil, err
	}
	plain, err := loop.Attach(ctx, export, image.Tag, image.Mode)
	if err != nil {
		return device.Block{}, nil, err
	}
	return plain.Block, plain.Close, nil
}

func (u *userspace) Grow(ctx context.Context, image Image, plain device.Block, _ string) error {
	info, err := os.Stat(image.Path)
	if err != nil {
		return err
	}
	err = u.withMonitor(ctx, func(m *monitor) error {
		return m.run("block_resize", arguments{NodeName: nodeName(image), Size: info.Size() - store.LUKSHeaderBytes})
	})
	if err != nil {
		return err
	}
	// The loop driver would take the size that the kernel has cached.
	if err := unix.Statx(unix.AT_FDCWD, u.exportPath(image), unix.AT_STATX_FORCE_SYNC, unix.STATX_SIZE, &unix.Statx_t{}); err != nil {
		return fmt.Errorf("reading the export's new size: %w", err)
	}
	return loop.Refresh(plain)
}

func (u *userspace) Close(ctx context.Context, image Image) error {
	export := u.exportPath(image)
	if _, err := os.Lstat(export); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// Writes may still be on their way. Any other error is that of an export whose helper died.
	if err := loop.WaitUnused(ctx, export); errors.Is(err, loop.ErrInUse) {
		return err
	}
	if err := u.withMonitor(ctx, func(m *monitor) error { return forget(ctx, m, nodeName(image)) }); err != nil {
		return err
	}
	// A helper that died has left its mount. Otherwise there is none, and this fails.
	_ = unix.Unmount(export, unix.MNT_DETACH)
	return os.Remove(export)
}

// forget removes all that qemu has under the name.
func forget(ctx context.Context, m *monitor, name string) error {
	// An Open that was cut short may have left the secret; usually there is none.
	_ = m.run("object-del", arguments{ID: name})

	// The request fails if the export is gone or going, and succeeds before it has gone.
	requestErr := m.run("block-export-del", arguments{ID: name})
	err := wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, 10*time.Second, true, func(context.Context) (bool, error) {
		exported, err := m.lists("query-block-exports", name)
		return !exported, err
	})
	if err != nil {
		return fmt.Errorf("removing the export: %w", errors.Join(err, requestErr))
	}
	if open, err := m.lists("query-named-block-nodes", name); err != nil || !open {
		return err
	}
	return m.run("blockdev-del", arguments{NodeName: name})
}

func (u *userspace) withMonitor(ctx context.Context, use func(*monitor) error) error {
	u.session.Lock()
	defer u.session.Unlock()
	m, err := dialMonitor(ctx, filepath.Join(u.dir, socketName))
	if err != nil {
		return err
	}
	defer m.close()
	return use(m)
}

func (u *userspace) exportPath(image Image) string { return filepath.Join(u.dir, image.Tag) }

// nodeName fits the tag into qemu's 31 characters.
func nodeName(image Image) string {
	sum := sha256.Sum256([]byte(image.Tag))
	return fmt.Sprintf("v%x", sum[:14])
}
