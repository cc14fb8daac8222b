package node

import (
	"slices"
	"strings"
)

// ListMounts is the script, for a node or a pod, whose output ParseMounts reads.
const ListMounts = "cat /proc/self/mountinfo"

// Mount is one mount of a node or of a pod.
type Mount struct {
	Point, Device, Filesystem string
	// Root is the folder of the filesystem that is mounted.
	Root string
	// Options are the mount's, and then the filesystem's.
	Options []string
}

// Mounts are in the order in which they were made.
type Mounts []Mount

// At finds the mount that is on top at a path.
func (mounts Mounts) At(path string) (Mount, bool) {
	for _, mount := range slices.Backward(mounts) {
		if mount.Point == path {
			return mount, true
		}
	}
	return Mount{}, false
}

// IsWholeDevice is false for a folder of a filesystem, and for a share.
func (m Mount) IsWholeDevice() bool { return m.Root == "/" && strings.HasPrefix(m.Device, "/dev/") }
