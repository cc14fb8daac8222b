package devices

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	keptDir = "/var/local/loop-files"
	// A file that is attached and deleted between two looks is missed.
	lookEvery = 500 * time.Millisecond
)

// keepFiles links each file of the node that is behind a loop device. A driver may delete the file and
// leave the device attached, and the link is then the only proof that the device is this node's.
func keepFiles() error {
	if err := os.MkdirAll(keptDir, 0o700); err != nil {
		return err
	}
	var seen map[string]string
	for ; ; time.Sleep(lookEvery) {
		lasting := lastingLoops()
		if maps.Equal(lasting, seen) {
			continue
		}
		own, _, err := readNode()
		if err != nil {
			return err
		}
		inUse := map[file]bool{}
		for name := range lasting {
			if device, attached, ok := openLoop(name); ok {
				inUse[attached.backing] = true
				_ = device.Close()
			}
		}
		if err := own.keep(keptDir, inUse); err != nil {
			return err
		}
		seen = lasting
	}
}

// lastingLoops gives the name of the file behind each device that does not go with its last user. It opens none of them.
func lastingLoops() map[string]string {
	lasting := map[string]string{}
	for _, name := range attachedLoops() {
		dir := filepath.Join("/sys/block", name, "loop")
		if autoclear, _ := os.ReadFile(filepath.Join(dir, "autoclear")); strings.TrimSpace(string(autoclear)) == "0" {
			backing, _ := os.ReadFile(filepath.Join(dir, "backing_file"))
			lasting[name] = string(backing)
		}
	}
	return lasting
}

// keep leaves in the folder one link to each of the disk's files that is in use, and no other, since a link holds the file's space.
func (d disk) keep(dir string, inUse map[file]bool) error {
	wanted := map[string]bool{}
	for backing := range inUse {
		if path, own := d.files[backing]; own {
			// This fails for a file that is kept already, has just gone, or is a device on another filesystem.
			_ = os.Link(path, filepath.Join(dir, backing.name()))
			wanted[backing.name()] = true
		}
	}
	links, err := os.ReadDir(dir)
	for _, link := range links {
		if !wanted[link.Name()] {
			err = errors.Join(err, os.Remove(filepath.Join(dir, link.Name())))
		}
	}
	return err
}
