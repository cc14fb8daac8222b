package node

import (
	"strings"

	"github.com/moby/sys/mountinfo"
)

// ParseMounts reads the output of ListMounts.
func ParseMounts(text string) (mounts Mounts, err error) {
	entries, err := mountinfo.GetMountsFromReader(strings.NewReader(text), nil)
	for _, entry := range entries {
		mounts = append(mounts, Mount{entry.Mountpoint, entry.Source, entry.FSType, entry.Root, strings.Split(entry.Options+","+entry.VFSOptions, ",")})
	}
	return mounts, err
}
