package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/claimcheck/claimcheck/internal/agent/nfs/client"
	"github.com/claimcheck/claimcheck/internal/agent/nfs/rpc"
)

const startTimeout = time.Minute

// Run serves dir at the address until the context ends. It opens dir to all users.
func Run(ctx context.Context, dir, address string, log io.Writer) error {
	dir, err := prepareDir(dir)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	backend, err := freeLoopbackAddress()
	if err != nil {
		return err
	}

	group, running := errgroup.WithContext(ctx)
	context.AfterFunc(running, func() { _ = listener.Close() })
	group.Go(func() error { return runGanesha(running, dir, backend.Port, log) })
	group.Go(func() error {
		if err := awaitExport(running, backend.String()); err != nil {
			return fmt.Errorf("ganesha does not export %s (it cannot serve overlayfs): %w", dir, err)
		}
		if _, err := fmt.Fprintln(log, ReadyLine); err != nil {
			return err
		}
		return (&front{backend: backend.String(), log: log}).serve(listener)
	})
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

func prepareDir(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return "", err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		return "", fmt.Errorf("%s is not a directory", dir)
	}
	return dir, os.Chmod(dir, info.Mode()|os.ModePerm)
}

func freeLoopbackAddress() (*net.TCPAddr, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return listener.Addr().(*net.TCPAddr), listener.Close()
}

// awaitExport finds the export as a client would, because Ganesha also starts when exporting fails.
// It goes past the front, so its version is not reported.
func awaitExport(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		probe, err := client.Dial(ctx, client.Config{Address: address, Path: ExportPath, MinorVersions: []uint32{1}, Timeout: time.Second})
		if err == nil {
			probe.Close()
			return nil
		}
		if !errors.Is(err, rpc.ErrNoReply) || ctx.Err() != nil {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}
