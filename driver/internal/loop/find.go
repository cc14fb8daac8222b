//go:build linux

package loop

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/claimcheck/claimcheck/driver/internal/device"
)

const tagTimeout = time.Second

// Tagged holds every loop device whose tag starts with the prefix. While held, a device cannot
// detach and pass to another owner. Files must be named after the tag that they are attached with.
func Tagged(prefix string) ([]*Held, error) {
	names, err := device.Names("loop")
	if err != nil {
		return nil, err
	}
	var found []*Held
	for _, name := range names {
		// Other owners' devices are best not even opened. A FUSE export is a mount of a single
		// file, though, and has no name left once the container that opened it has gone.
		if file := backingName(name); file != "/" && !strings.HasPrefix(file, prefix) {
			continue
		}
		// A device that cannot be opened has just been detached.
		block, err := device.Named(name)
		if err != nil {
			continue
		}
		file, err := block.Open(os.O_RDONLY)
		if err != nil {
			continue
		}
		if strings.HasPrefix(backingName(name), prefix) || strings.HasPrefix(readTag(file), prefix) {
			found = append(found, &Held{Block: block, file: file})
		} else {
			_ = file.Close()
		}
	}
	return found, nil
}

// Detach closes the device, and has it detach as soon as it has no other user.
func (h *Held) Detach() error {
	defer h.Close()
	if err := unix.IoctlSetInt(int(h.file.Fd()), unix.LOOP_CLR_FD, 0); err != nil && !errors.Is(err, unix.ENXIO) {
		return fmt.Errorf("detaching %s: %w", h.Path, err)
	}
	return nil
}

func backingName(name string) string {
	path, err := device.Attribute(name, "loop/backing_file")
	if err != nil {
		return ""
	}
	return filepath.Base(path)
}

// readTag gives up after a while: the kernel asks the backing file's server, which may be stuck.
func readTag(file *os.File) string {
	fd := int(file.Fd())
	tag := make(chan string, 1)
	go func() {
		defer close(tag)
		if info, err := unix.IoctlLoopGetStatus64(fd); err == nil {
			tag <- unix.ByteSliceToString(info.File_name[:])
		}
	}()
	select {
	case text := <-tag:
		return text
	case <-time.After(tagTimeout):
		return ""
	}
}
