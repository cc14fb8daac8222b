// Package proc runs child processes so that they can be stopped, and so that their failures explain themselves.
package proc

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"
)

const (
	stopGrace = 10 * time.Second
	tailLines = 25
)

// Command prepares a child in a process group of its own. Ctrl-C then reaches
// only claimcheck, which decides what to stop and lets clean-up finish.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = stopGrace
	return cmd
}

// Output runs cmd and returns its trimmed standard output, unless cmd sends that elsewhere.
// An error holds the command line and the end of what the command printed.
func Output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	if cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		printed := strings.TrimSpace(Tail(stdout.String(), tailLines) + "\n" + Tail(stderr.String(), tailLines))
		return "", fmt.Errorf("%s: %w\n%s", shellescape.QuoteCommand(cmd.Args), err, printed)
	}
	return strings.TrimSpace(stdout.String()), nil
}

// CloseAll closes this process's copies of the files that it shares with a child. Some may be nil, or closed already.
func CloseAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// Tail returns the last n lines of text.
func Tail(text string, n int) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
