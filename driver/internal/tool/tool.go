//go:build linux

// Package tool runs the programs that the driver relies on, never through a shell.
package tool

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// Run runs a program. The error holds its output and wraps its *exec.ExitError.
func Run(ctx context.Context, name string, args ...string) error {
	return RunWithInput(ctx, "", name, args...)
}

// RunWithInput is Run with standard input, which is the only way for a secret to reach a program.
func RunWithInput(ctx context.Context, input, name string, args ...string) error {
	command := exec.CommandContext(ctx, name, args...)
	command.Stdin = strings.NewReader(input)
	// No udev answers in a container, so libdevmapper must make its own device nodes.
	command.Env = append(os.Environ(), "LC_ALL=C", "DM_DISABLE_UDEV=1")
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w: %s", name, strings.Join(args, " "), err, bytes.TrimSpace(output))
	}
	return nil
}
