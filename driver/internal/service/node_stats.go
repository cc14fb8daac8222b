//go:build linux

package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"golang.org/x/sys/unix"

	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// NodeGetVolumeStats gives a filesystem's bytes and inodes, or a block device's size.
func (n *Node) NodeGetVolumeStats(ctx context.Context, req *csi.NodeGetVolumeStatsRequest) (*csi.NodeGetVolumeStatsResponse, error) {
	if err := cmp.Or(required("volume_id", req.GetVolumeId()), required("volume_path", req.GetVolumePath())); err != nil {
		return nil, err
	}
	response := &csi.NodeGetVolumeStatsResponse{}
	id, _ := n.storedID(req.GetVolumeId())
	err := n.store.With(ctx, id, func(volume *store.Volume) error {
		mounted, err := n.inUseAt(volume, req.GetVolumePath())
		if err != nil {
			return err
		}
		if !volume.Stages[n.name].Block {
			if response.Usage, err = filesystemUsage(mounted.Path); err == nil && slices.Contains(volume.Declines, inodes) {
				response.Usage = response.Usage[:1]
			}
			return err
		}
		size, err := mounted.Device.Bytes()
		response.Usage = []*csi.VolumeUsage{{Unit: csi.VolumeUsage_BYTES, Total: size}}
		return err
	})
	return answer(response, err)
}

func filesystemUsage(path string) ([]*csi.VolumeUsage, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(path, &stat); err != nil {
		return nil, fmt.Errorf("measuring %s: %w", path, err)
	}
	size := func(blocks uint64) int64 { return int64(blocks * uint64(stat.Bsize)) }
	return []*csi.VolumeUsage{
		{Unit: csi.VolumeUsage_BYTES, Total: size(stat.Blocks), Used: size(stat.Blocks - stat.Bfree), Available: size(stat.Bavail)},
		{Unit: csi.VolumeUsage_INODES, Total: int64(stat.Files), Used: int64(stat.Files - stat.Ffree), Available: int64(stat.Ffree)},
	}, nil
}
