package nfs

import (
	"context"
	"errors"
	"log"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/claimcheck/claimcheck/internal/agent/nfs/client"
	"github.com/claimcheck/claimcheck/internal/agent/nfs/fusefs"
	"github.com/claimcheck/claimcheck/internal/agent/nfs/mountopt"
	"github.com/claimcheck/claimcheck/internal/agent/nfs/rpc"
)

const dialTimeout = 10 * time.Second

// mount returns once the export is mounted, leaving a daemon behind that serves it.
func mount(ctx context.Context, source mountopt.Source, dir string, options mountopt.Options) error {
	if !isDaemon() {
		return startDaemon(ctx)
	}
	log.SetPrefix(dir + ": ")
	wait, err := attach(ctx, source, dir, options)
	reportToParent(err)
	if err != nil {
		return err
	}
	wait()
	return nil
}

func attach(ctx context.Context, source mountopt.Source, dir string, options mountopt.Options) (wait func(), err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	// The daemon must not keep its caller's directory busy.
	if err := os.Chdir("/"); err != nil {
		return nil, err
	}
	nfs, err := dial(ctx, source, options)
	if err != nil {
		return nil, err
	}
	mounted, err := fusefs.Mount(nfs, source, dir, options)
	if err != nil {
		nfs.Close()
		return nil, err
	}
	log.Printf("mounted %s", mountopt.DescribeMount(source, options, nfs.MinorVersion()))
	return func() {
		mounted.Wait()
		nfs.Close()
		log.Print("unmounted")
	}, nil
}

func dial(ctx context.Context, source mountopt.Source, options mountopt.Options) (*client.Client, error) {
	config := client.Config{
		Address:       net.JoinHostPort(source.Host, strconv.Itoa(options.Port)),
		Path:          source.Path,
		MinorVersions: options.MinorVersions,
		Timeout:       options.Timeout,
		GiveUpAfter:   options.GiveUpAfter(),
	}
	for deadline := time.Now().Add(options.Retry); ; time.Sleep(250 * time.Millisecond) {
		attempt, cancel := context.WithTimeout(ctx, dialTimeout)
		nfs, err := client.Dial(attempt, config)
		cancel()
		unreachable := errors.Is(err, rpc.ErrNoReply) || errors.Is(err, context.DeadlineExceeded)
		if !unreachable || ctx.Err() != nil || time.Now().After(deadline) {
			return nfs, err
		}
	}
}
