package devices

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

const loopMajor = 7

func makeNodes() error {
	const count = 256
	text, _ := os.ReadFile("/sys/module/loop/parameters/max_part")
	partitions, _ := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 32)
	for n := range uint32(count) {
		path := fmt.Sprintf("/dev/loop%d", n)
		if err := unix.Mknod(path, unix.S_IFBLK|0o660, int(unix.Mkdev(loopMajor, n*uint32(partitions+1)))); err != nil && !errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("making %s: %w", path, err)
		}
	}
	return nil
}

// readNode refuses to work on anything but a node, whose /var is its own.
func readNode() (disk, []*mountinfo.Info, error) {
	if _, err := os.Stat("/kind/version"); err != nil {
		return disk{}, nil, fmt.Errorf("this command is only for a node: %w", err)
	}
	mounts, err := mountinfo.GetMounts(nil)
	if err != nil {
		return disk{}, nil, err
	}
	own, err := readDisk("/var", mounts)
	return own, mounts, err
}

func release() error {
	own, _, err := readNode()
	if err != nil {
		return err
	}
	held, err := doom(func(loop loop) bool { return own.has(loop.backing) })
	for _, device := range held {
		err = errors.Join(err, device.Close())
	}
	return err
}

func awaitPowerCut() error {
	own, mounts, err := readNode()
	if err != nil {
		return err
	}
	held, err := doom(func(loop loop) bool { return own.has(loop.backing) || own.devices[loop.number] })
	if err != nil {
		return err
	}
	// A FUSE server that dies with the last mount of what it serves would wait for itself. Forcing fails on a busy mount, and still cuts it off.
	for _, mount := range slices.Backward(mounts) {
		if strings.HasPrefix(mount.FSType, "fuse") && strings.HasPrefix(mount.Mountpoint, kubeletDir) {
			_ = unix.Unmount(mount.Mountpoint, unix.MNT_FORCE)
		}
	}
	fmt.Println(ReadyLine)
	time.Sleep(time.Hour)
	return fmt.Errorf("the power was not cut, and %d loop devices go with their last user", len(held))
}

// loop is an attached loop device.
type loop struct {
	number  uint64
	backing file
}

// attachedLoops names those of the whole host.
func attachedLoops() (names []string) {
	dirs, _ := filepath.Glob("/sys/block/loop*/loop")
	for _, dir := range dirs {
		names = append(names, filepath.Base(filepath.Dir(dir)))
	}
	return names
}

// openLoop is not ok for a device that has gone meanwhile, or that has no file here and so is another node's.
func openLoop(name string) (device *os.File, attached loop, ok bool) {
	device, err := os.Open("/dev/" + name)
	if err != nil {
		return nil, loop{}, false
	}
	var stat unix.Stat_t
	status, err := unix.IoctlLoopGetStatus64(int(device.Fd()))
	if err != nil || unix.Fstat(int(device.Fd()), &stat) != nil {
		_ = device.Close()
		return nil, loop{}, false
	}
	return device, loop{stat.Rdev, file{status.Device, status.Inode}}, true
}

// doom opens each chosen device, and has the kernel detach it once its last user has closed it.
func doom(chosen func(loop) bool) (held []*os.File, err error) {
	for _, name := range attachedLoops() {
		device, attached, ok := openLoop(name)
		if !ok {
			continue
		}
		if !chosen(attached) {
			err = errors.Join(err, device.Close())
			continue
		}
		// Through a second descriptor, since the kernel detaches at once a device that has only one.
		second, openErr := os.Open(device.Name())
		if held, err = append(held, device), errors.Join(err, openErr); openErr == nil {
			err = errors.Join(err, unix.IoctlSetInt(int(second.Fd()), unix.LOOP_CLR_FD, 0), second.Close())
		}
	}
	return held, err
}
