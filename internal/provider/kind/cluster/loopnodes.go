package cluster

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// LoopNodesCommand is the hidden command of the agent that calls MakeLoopNodes.
const LoopNodesCommand = "loop-nodes"

// MakeLoopNodes runs on a node. The kubelet puts a loop device on each block volume,
// and a node's /dev has only those that the host had when it started.
func MakeLoopNodes() error {
	const count, major = 256, 7
	text, _ := os.ReadFile("/sys/module/loop/parameters/max_part")
	partitions, _ := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 32)
	for n := range uint32(count) {
		path := fmt.Sprintf("/dev/loop%d", n)
		if err := unix.Mknod(path, unix.S_IFBLK|0o660, int(unix.Mkdev(major, n*uint32(partitions+1)))); err != nil && !errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("making %s: %w", path, err)
		}
	}
	return nil
}
