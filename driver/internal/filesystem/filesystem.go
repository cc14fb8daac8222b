//go:build linux

// Package filesystem makes, mounts and grows filesystems.
package filesystem

import (
	"context"

	"github.com/claimcheck/claimcheck/driver/internal/tool"
)

// The supported filesystems.
const (
	XFS  = "xfs"
	Ext4 = "ext4"
	// Default is XFS because growing a mounted ext4 needs CAP_SYS_RESOURCE, which some hosts withhold.
	Default = XFS
)

// Format destroys whatever is on the device. It writes as little as it can.
func Format(ctx context.Context, device, kind string) error {
	if kind == Ext4 {
		return tool.Run(ctx, "mkfs.ext4", "-F", "-q", "-m0", "-b4096", "-E", "nodiscard,lazy_itable_init=1,lazy_journal_init=1", device)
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
	if mounted.Kind == Ext4 {
		return tool.Run(ctx, "resize2fs", mounted.Device.Path)
	}
	return tool.Run(ctx, "xfs_growfs", "-d", mounted.Path)
}
