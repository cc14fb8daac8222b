// Package trial runs a claimcheck binary as a user would, for the make targets that examine claimcheck itself.
package trial

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
)

// Command is a claimcheck binary.
type Command struct {
	Binary string
	// Dir gets a report and a log for each run.
	Dir string
	Log progress.Log
}

// Run is `claimcheck run`. It leaves the verdict to the results.
func (c Command) Run(ctx context.Context, name string, flags ...string) (results.Run, error) {
	return c.Results(ctx, "run", name, flags...)
}

// Results is Run for any command that writes a report.
func (c Command) Results(ctx context.Context, command, name string, flags ...string) (results.Run, error) {
	dir := filepath.Join(c.Dir, name)
	if err := os.RemoveAll(dir); err != nil {
		return results.Run{}, err
	}
	exit := c.Call(ctx, name, append([]string{command, "--report-dir", dir}, flags...)...)
	file, err := results.Load(dir)
	if err != nil || ctx.Err() != nil {
		return results.Run{}, errors.Join(exit, err, context.Cause(ctx))
	}
	return file.Runs[0], nil
}

// Call runs any command, and keeps its output in a log of that name.
func (c Command) Call(ctx context.Context, name string, args ...string) error {
	if err := os.MkdirAll(c.Dir, 0o755); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(c.Dir, name+".log"))
	if err != nil {
		return err
	}
	defer c.Log.Show(name)()
	command := exec.CommandContext(ctx, c.Binary, args...)
	command.Stdout, command.Stderr = log, log
	// So that it cleans up.
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	if err = command.Run(); err != nil {
		err = fmt.Errorf("claimcheck %s: %w; see %s", args[0], err, log.Name())
	}
	return errors.Join(err, log.Close())
}
