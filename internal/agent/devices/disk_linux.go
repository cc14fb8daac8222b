package devices

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

const kubeletDir = "/var/lib/kubelet/"

// file is how the kernel tells files apart, whatever they are called in a container.
type file struct{ device, inode uint64 }

func (f file) name() string { return fmt.Sprintf("%d-%d", f.device, f.inode) }

// disk is what proves that a loop device is a node's own: the file behind it, or a mount that the node has of it.
type disk struct {
	// files has a path for each.
	files   map[file]string
	devices map[uint64]bool
}

func (d disk) has(wanted file) bool { return d.files[wanted] != "" }

// readDisk never looks into a volume, whose server may be gone.
func readDisk(root string, mounts []*mountinfo.Info) (disk, error) {
	found := disk{files: map[file]string{}, devices: map[uint64]bool{}}
	var top unix.Stat_t
	if err := unix.Stat(root, &top); err != nil {
		return found, err
	}
	foreign := map[string]string{}
	for _, mount := range mounts {
		if device := unix.Mkdev(uint32(mount.Major), uint32(mount.Minor)); device != top.Dev {
			foreign[mount.Mountpoint] = mount.FSType
			if strings.HasSuffix(mount.Mountpoint, "/globalmount") && strings.HasPrefix(mount.Mountpoint, kubeletDir) && mount.Root == "/" {
				found.devices[device] = true
			}
		}
	}
	// Files come and go during the walk.
	return found, filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		var stat unix.Stat_t
		switch filesystem, mounted := foreign[path]; {
		case entry.IsDir() && (mounted || path == "/var/lib/containerd"):
			return fs.SkipDir
		case entry.IsDir() || mounted && !strings.HasSuffix(filesystem, "tmpfs"):
		case unix.Lstat(path, &stat) == nil:
			if found.files[file{stat.Dev, stat.Ino}] = path; mounted && stat.Mode&unix.S_IFMT == unix.S_IFBLK {
				found.devices[stat.Rdev] = true
			}
		}
		return nil
	})
}
