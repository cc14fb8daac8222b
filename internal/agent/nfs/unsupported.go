//go:build !linux

package nfs

import (
	"context"
	"errors"
	"io"

	"github.com/claimcheck/claimcheck/internal/agent/nfs/mountopt"
)

var errNeedsLinux = errors.New("the NFS commands run only on Linux")

func serve(context.Context, string, string, io.Writer) error { return errNeedsLinux }

func mount(context.Context, mountopt.Source, string, mountopt.Options) error { return errNeedsLinux }

func release(string) error { return errNeedsLinux }
