//go:build linux

// Package filesystem makes, mounts and grows filesystems.
package filesystem

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"

	"github.com/claimcheck/claimcheck/driver/internal/device"
	"github.com/claimcheck/claimcheck/driver/internal/tool"
)

// The supported filesystems.
const (
	XFS  = "xfs"
	Ext4 = "ext4"
	Ext3 = "ext3"
	// Default is XFS because growing a mounted ext4 needs CAP_SYS_RESOURCE, which some hosts withhold.
	Default = XFS
)

// Format destroys whatever is on the device. It writes as little as it can.
func Format(ctx context.Context, device, kind string) error {
	if kind != XFS {
		return tool.Run(ctx, "mkfs.ext4", "-t", kind, "-F", "-q", "-m0", "-b4096", "-E", "nodiscard,lazy_itable_init=1,lazy_journal_init=1", device)
	}
	// Without --unsupported, mkfs.xfs insists on 300 MB and on zeroing a log of 64 MB.
	if tool.Run(ctx, "mkfs.xfs", "--unsupported", "-f", "-q", "-K", "-m", "reflink=0,rmapbt=0", "-l", "size=8m", device) == nil {
		return nil
	}
	// Releases before 5.19 have neither those limits nor the flag.
	return tool.Run(ctx, "mkfs.xfs", "-f", "-q", "-K", device)
}

// Grow makes a mounted filesystem fill its device.
func Grow(ctx context.Context, mounted *Mount) error {
	// Both tools look the device up, and a restarted container lacks its node.
	if err := mounted.Device.EnsureNode(); err != nil {
		return err
	}
	if mounted.Kind != XFS {
		return tool.Run(ctx, "resize2fs", mounted.Device.Path)
	}
	return tool.Run(ctx, "xfs_growfs", "-d", mounted.Path)
}

// Settle recovers a filesystem that was copied while in use, and makes it fill its device. It may
// mount it at the path for a moment.
func Settle(ctx context.Context, block device.Block, kind, path string) error {
	if kind != XFS {
		// Offline, because that needs no CAP_SYS_RESOURCE. With -p, e2fsck would not mend what a
		// killed resize2fs leaves.
		const exitCorrected = 1
		err := tool.Run(ctx, "e2fsck", "-f", "-y", block.Path)
		if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != exitCorrected) {
			return err
		}
		return tool.Run(ctx, "resize2fs", block.Path)
	}
	if err := MountDevice(block.Path, path, kind, nil); err != nil {
		return err
	}
	return errors.Join(Grow(ctx, &Mount{Path: path, Device: block, Kind: kind}), Unmount(path))
}

// Probe names the supported filesystem on the device, if there is one.
func Probe(block device.Block) (string, error) {
	file, err := block.Open(os.O_RDONLY)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	const extMagicAt = 1080
	start := make([]byte, extMagicAt+2)
	switch _, err := io.ReadFull(file, start); {
	case err != nil:
		return "", err
	case bytes.HasPrefix(start, []byte("XFSB")):
		return XFS, nil
	case bytes.HasSuffix(start, []byte{0x53, 0xef}):
		return Ext4, nil
	}
	return "", nil
}
