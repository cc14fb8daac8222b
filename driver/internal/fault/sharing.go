//go:build linux

package fault

import (
	"context"
	"os"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// sharePrivate publishes a tmpfs in place of a volume that has many writers.
type sharePrivate struct{ csi.NodeServer }

func (f sharePrivate) NodePublishVolume(ctx context.Context, req *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error) {
	if req.GetVolumeCapability().GetAccessMode().GetMode() != csi.VolumeCapability_AccessMode_MULTI_NODE_MULTI_WRITER {
		return f.NodeServer.NodePublishVolume(ctx, req)
	}
	if err := os.MkdirAll(req.GetTargetPath(), 0o750); err != nil || isTmpfs(req.GetTargetPath()) {
		return &csi.NodePublishVolumeResponse{}, err
	}
	return &csi.NodePublishVolumeResponse{}, unix.Mount("private", req.GetTargetPath(), "tmpfs", 0, "size=16m")
}

func (f sharePrivate) NodeUnpublishVolume(ctx context.Context, req *csi.NodeUnpublishVolumeRequest) (*csi.NodeUnpublishVolumeResponse, error) {
	if isTmpfs(req.GetTargetPath()) {
		if err := unix.Unmount(req.GetTargetPath(), 0); err != nil {
			return nil, err
		}
	}
	return f.NodeServer.NodeUnpublishVolume(ctx, req)
}

func isTmpfs(path string) bool {
	mounts, _ := mountinfo.GetMounts(mountinfo.SingleEntryFilter(path))
	return len(mounts) > 0 && mounts[0].FSType == "tmpfs"
}
