//go:build !linux

package node

import (
	"errors"
	"os"

	mount "k8s.io/mount-utils"
)

// ParseMounts reads the output of ListMounts. The mountinfo module has its parser only on Linux, and this one takes only a file.
func ParseMounts(text string) (mounts Mounts, err error) {
	file, err := os.CreateTemp("", "claimcheck-mountinfo-")
	if err != nil {
		return nil, err
	}
	_, err = file.WriteString(text)
	entries, parseErr := mount.ParseMountInfo(file.Name())
	for _, entry := range entries {
		mounts = append(mounts, Mount{entry.MountPoint, entry.Source, entry.FsType, entry.Root, append(entry.MountOptions, entry.SuperOptions...)})
	}
	return mounts, errors.Join(err, parseErr, file.Close(), os.Remove(file.Name()))
}
