package nfs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/claimcheck/claimcheck/internal/agent/nfs/mountopt"
)

// release forces off the NFS mounts below dir. It goes by the mount table alone, because looking
// at a mount whose server has gone can hang.
func release(dir string) error {
	mounts, err := mountinfo.GetMounts(mountinfo.PrefixFilter(dir))
	if err != nil {
		return err
	}
	var failures []error
	for _, m := range slices.Backward(mounts) {
		if !mountopt.IsNFS(m.FSType) {
			continue
		}
		err := unix.Unmount(m.Mountpoint, unix.MNT_FORCE|unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW)
		// The kubelet, or propagation from another mount, may have been faster.
		if err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOENT) {
			failures = append(failures, fmt.Errorf("unmounting %s: %w", m.Mountpoint, err))
		}
	}
	return errors.Join(failures...)
}
