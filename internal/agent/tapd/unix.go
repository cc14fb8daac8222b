package tapd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"github.com/claimcheck/claimcheck/internal/tap"
)

// shortly gives use a short path for a socket. That of one in a pod's emptyDir is longer than an address may be.
func shortly(socket string, use func(short string) error) error {
	dir, err := os.Open(filepath.Dir(socket))
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(socket)))
}

func dial(ctx context.Context, socket string) (conn net.Conn, err error) {
	err = shortly(socket, func(short string) error {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", short)
		return err
	})
	return conn, err
}

// listenBeside makes the tap's socket, which admits whom the driver's does from the moment that it has its name.
func listenBeside(socket string) (listener *net.UnixListener, err error) {
	info, err := os.Stat(socket)
	if err != nil {
		return nil, err
	}
	fresh, owner := socket+".new", info.Sys().(*syscall.Stat_t)
	if err := shortly(fresh, func(short string) error {
		_ = os.Remove(short)
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: short})
		return err
	}); err != nil {
		return nil, err
	}
	// The short path means nothing by then.
	listener.SetUnlinkOnClose(false)
	if err := errors.Join(os.Chown(fresh, int(owner.Uid), int(owner.Gid)), os.Chmod(fresh, info.Mode().Perm()), os.Rename(fresh, socket+tap.Suffix)); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}
