// Package devices looks after what a node has of the host's kernel: loop devices, which outlive a container.
package devices

import "github.com/spf13/cobra"

// The agent's commands, which run on a node.
const (
	// MakeNodes gives the node a file for each loop device. Its /dev has only those that the host had when it started.
	MakeNodes = "loop-nodes"
	// KeepFiles runs for the node's life, so that Release knows a device whose file has been deleted.
	KeepFiles = "keep-loop-files"
	// Release detaches the loop devices on the node's own files.
	Release = "release-loops"
	// AwaitPowerCut ties all of the node's loop devices to its life, prints ReadyLine, and waits to be killed with it.
	AwaitPowerCut = "await-power-cut"
	ReadyLine     = "ready"
)

// Commands are those above.
func Commands() (commands []*cobra.Command) {
	for name, run := range map[string]func() error{MakeNodes: makeNodes, KeepFiles: keepFiles, Release: release, AwaitPowerCut: awaitPowerCut} {
		commands = append(commands, &cobra.Command{Use: name, Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) error { return run() }})
	}
	return commands
}
