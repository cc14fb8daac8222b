//go:build linux

package loop

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/wait"
)

// ErrInUse means that a loop device, on this node or another, still has the file.
var ErrInUse = errors.New("still in use")

const unusedTimeout = 5 * time.Second

// claim locks the open file. The loop device keeps that very file open, so the lock lasts exactly as
// long as the device, and no filesystem can be written through one device while another has it.
func claim(file *os.File, kind int16) error {
	err := unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: kind, Len: 1})
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return fmt.Errorf("%s is %w", file.Name(), ErrInUse)
	}
	return err
}

// WaitUnused waits a little for a file's loop device to go, which happens some time after the last
// unmount. It sees the locks that qemu takes on an image as well.
func WaitUnused(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	err = wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, unusedTimeout, true, func(context.Context) (bool, error) {
		lock := unix.Flock_t{Type: unix.F_WRLCK}
		err := unix.FcntlFlock(file.Fd(), unix.F_OFD_GETLK, &lock)
		return lock.Type == unix.F_UNLCK, err
	})
	if wait.Interrupted(err) {
		return fmt.Errorf("%s is %w", path, ErrInUse)
	}
	return err
}
