package vm

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/claimcheck/claimcheck/internal/sys/poll"
	"github.com/claimcheck/claimcheck/internal/sys/proc"
)

const (
	// tryTimeout is several times what a kernel takes to start with the hardware's help.
	tryTimeout = 15 * time.Second
	// startedWell is how a kernel that was given no disk ends its start.
	startedWell = "Unable to mount root fs"
)

// Try says why the hardware's help does not work, by starting the system's kernel alone.
// In many nested VMs /dev/kvm opens, and a guest on it stays silent for ever.
func (q QEMU) Try(ctx context.Context, system string) error {
	if q.Emulates() {
		return nil
	}
	ctx, cancel := poll.Within(ctx, tryTimeout)
	defer cancel()
	cmd := proc.Command(ctx, q.path, q.bare(system, "quiet")...)
	cmd.Cancel = func() error { return cmd.Process.Kill() }
	console, err := cmd.CombinedOutput()
	if strings.Contains(string(console), startedWell) {
		return nil
	}
	return errors.Join(cmp.Or(context.Cause(ctx), err), errors.New(cmp.Or(strings.TrimSpace(proc.Tail(string(console), 3)), "its console stayed empty")))
}

// Emulated is the same QEMU without the hardware's help.
func (q QEMU) Emulated() QEMU {
	q.accelerator = emulator
	return q
}
