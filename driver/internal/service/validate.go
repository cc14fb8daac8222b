//go:build linux

package service

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/filesystem"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

const (
	capacityStep    = 1 << 20
	minCapacity     = 64 << 20
	defaultCapacity = 1 << 30
	maxCapacity     = 1 << 40
)

func required(field, value string) error {
	if value == "" {
		return status.Errorf(codes.InvalidArgument, "%s is required", field)
	}
	return nil
}

func requiredPath(field, value string) error {
	if !filepath.IsAbs(value) {
		return status.Errorf(codes.InvalidArgument, "%s must be an absolute path, and is %q", field, value)
	}
	return nil
}

func supported(capabilities ...*csi.VolumeCapability) error {
	if len(capabilities) == 0 || slices.Contains(capabilities, nil) {
		return status.Error(codes.InvalidArgument, "a volume capability is required")
	}
	for _, capability := range capabilities {
		if capability.GetMount() == nil && !isBlock(capability) {
			return status.Error(codes.InvalidArgument, "the access type must be mount or block")
		}
		switch kind := capability.GetMount().GetFsType(); kind {
		case "", filesystem.XFS, filesystem.Ext4, filesystem.Ext3:
		default:
			return status.Errorf(codes.InvalidArgument, "the filesystem %q is not supported: use xfs, ext4 or ext3", kind)
		}
		for _, option := range capability.GetMount().GetMountFlags() {
			// mount would silently drop it, and all that follow, such as "ro".
			if strings.Count(option, `"`)%2 != 0 {
				return status.Error(codes.InvalidArgument, "a mount option has a quotation mark that is not closed")
			}
		}
		switch mode := capability.GetAccessMode().GetMode(); mode {
		case csi.VolumeCapability_AccessMode_SINGLE_NODE_WRITER, csi.VolumeCapability_AccessMode_SINGLE_NODE_READER_ONLY,
			csi.VolumeCapability_AccessMode_MULTI_NODE_READER_ONLY, csi.VolumeCapability_AccessMode_MULTI_NODE_MULTI_WRITER:
		default:
			return status.Errorf(codes.InvalidArgument, "the access mode %s is not supported", mode)
		}
	}
	return nil
}

func isBlock(capability *csi.VolumeCapability) bool { return capability.GetBlock() != nil }

func hasManyWriters(capability *csi.VolumeCapability) bool {
	return capability.GetAccessMode().GetMode() == csi.VolumeCapability_AccessMode_MULTI_NODE_MULTI_WRITER
}

func hasManyReaders(capability *csi.VolumeCapability) bool {
	return capability.GetAccessMode().GetMode() == csi.VolumeCapability_AccessMode_MULTI_NODE_READER_ONLY
}

func isReadOnly(capability *csi.VolumeCapability) bool {
	return hasManyReaders(capability) || capability.GetAccessMode().GetMode() == csi.VolumeCapability_AccessMode_SINGLE_NODE_READER_ONLY
}

// suits checks supported capabilities against what the volume is and holds.
func suits(volume *store.Volume, capabilities ...*csi.VolumeCapability) error {
	for _, capability := range capabilities {
		if !volume.Folder && hasManyWriters(capability) {
			return status.Error(codes.InvalidArgument, "writers on several nodes are not supported for a device, only for a volume with no quota")
		}
		if volume.Folder && isBlock(capability) {
			return status.Error(codes.InvalidArgument, "a volume with no quota is a folder, and cannot be a block device")
		}
		if kind := capability.GetMount().GetFsType(); kind != "" && volume.Filesystem != "" && kind != volume.Filesystem {
			return status.Errorf(codes.FailedPrecondition, "the volume %s holds %s, not %s", volume.ID, volume.Filesystem, kind)
		}
	}
	return nil
}

// recode keeps a refusal's words, for a call in which CSI gives it another code.
func recode(code codes.Code, refusal error) error {
	return status.Error(code, status.Convert(refusal).Message())
}

// capacityFor picks a size within the range that is a multiple of the step, if there is one.
func capacityFor(wanted *csi.CapacityRange, step int64) (int64, error) {
	step = max(step, capacityStep)
	least, limit := wanted.GetRequiredBytes(), wanted.GetLimitBytes()
	if least < 0 || limit < 0 || (limit > 0 && least > limit) {
		return 0, status.Errorf(codes.InvalidArgument, "%d to %d bytes is no range", least, limit)
	}
	if least > maxCapacity {
		return 0, status.Errorf(codes.OutOfRange, "%d bytes is more than the largest volume, of %d", least, int64(maxCapacity))
	}
	if least == 0 {
		least = defaultCapacity
		if limit > 0 {
			least = min(least, limit/capacityStep*capacityStep)
		}
	}
	size := max((least+step-1)/step*step, minCapacity)
	if limit > 0 && size > limit {
		return 0, status.Errorf(codes.OutOfRange, "the nearest possible size, %d bytes, is over the limit of %d", size, limit)
	}
	return size, nil
}

func within(size int64, wanted *csi.CapacityRange) bool {
	return size >= wanted.GetRequiredBytes() && (wanted.GetLimitBytes() == 0 || size <= wanted.GetLimitBytes())
}
