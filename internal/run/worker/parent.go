package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/proc"
	"github.com/claimcheck/claimcheck/internal/target"
)

// cleanUpGrace is longer than a spec's own limit on its clean-up.
const cleanUpGrace = 12 * time.Minute

var errNotStarted = errors.New("the spec did not start")

// Launcher starts workers against one cluster.
type Launcher struct {
	Executable string
	Target     target.Target
}

// Run runs one spec in a child process. A child that gives no result is not-run, never passed.
func (l Launcher) Run(ctx context.Context, id string) Result {
	result, err := l.run(ctx, id)
	switch {
	case err == nil:
		return result
	case ctx.Err() != nil && errors.Is(err, errNotStarted):
		return Result{Outcome: results.NotRun, Reason: "interrupted"}
	case ctx.Err() != nil && l.Target.Disposable:
		return Result{Outcome: results.NotRun, Reason: "interrupted"}
	}
	return Result{Outcome: results.NotRun, Reason: "the spec's process gave no result: " + err.Error(),
		Leftovers: "its process ended without saying that it had cleaned up"}
}

func (l Launcher) run(ctx context.Context, id string) (Result, error) {
	var result Result
	resultReader, resultWriter, err := os.Pipe()
	if err != nil {
		return result, err
	}
	defer proc.CloseAll(resultReader, resultWriter)
	lifelineReader, lifelineWriter, err := os.Pipe()
	if err != nil {
		return result, err
	}
	defer proc.CloseAll(lifelineReader, lifelineWriter)

	cmd := proc.Command(ctx, l.Executable, Command, id)
	cmd.ExtraFiles = []*os.File{resultWriter, lifelineReader}
	// Ginkgo's variables could make it skip or repeat the spec.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "GINKGO_") })
	given, err := json.Marshal(l.Target)
	if err != nil {
		return result, err
	}
	cmd.Stdin, cmd.Stdout = bytes.NewReader(given), io.Discard
	cmd.WaitDelay = l.Target.Scale.AtLeast(cleanUpGrace)
	// The cluster is about to be removed anyway, so an interrupted spec need not clean up.
	if l.Target.Disposable {
		cmd.Cancel = func() error { return cmd.Process.Kill() }
	}
	decoded := make(chan error, 1)
	go func() { decoded <- json.NewDecoder(resultReader).Decode(&result) }()
	_, exited := proc.Output(cmd)
	proc.CloseAll(resultWriter)
	if err := <-decoded; err != nil {
		// Until Ginkgo has taken over the signal, a worker has created nothing.
		if cmd.ProcessState == nil || cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGTERM {
			err = errNotStarted
		}
		return Result{}, errors.Join(exited, fmt.Errorf("reading the result: %w", err))
	}
	return result, nil
}
