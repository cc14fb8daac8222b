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
	"sync"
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
// The launcher's target follows the stages of an upgrade that the spec goes through.
func (l *Launcher) Run(ctx context.Context, id string) Result {
	result, err := l.run(ctx, id)
	switch {
	case err == nil:
		if result.CutShort {
			result.Leftovers += " " + l.Target.AdviceOnLeftovers()
		}
		return result
	case ctx.Err() != nil && errors.Is(err, errNotStarted):
		return Result{Outcome: results.NotRun, Reason: "interrupted"}
	case ctx.Err() != nil && l.Target.Disposable:
		return Result{Outcome: results.NotRun, Reason: "interrupted"}
	}
	return Result{Outcome: results.NotRun, Reason: "the spec's process gave no result: " + err.Error(),
		Leftovers: "its process ended without saying that it had cleaned up"}
}

func (l *Launcher) run(ctx context.Context, id string) (Result, error) {
	var result Result
	var pipes [4]struct{ reader, writer *os.File }
	for i := range pipes {
		var err error
		if pipes[i].reader, pipes[i].writer, err = os.Pipe(); err != nil {
			return result, err
		}
		defer proc.CloseAll(pipes[i].reader, pipes[i].writer)
	}
	outcome, lifeline, requests, replies := pipes[0], pipes[1], pipes[2], pipes[3]

	cmd := proc.Command(ctx, l.Executable, Command, id)
	cmd.ExtraFiles = []*os.File{outcome.writer, lifeline.reader, requests.writer, replies.reader}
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
	go func() { decoded <- json.NewDecoder(outcome.reader).Decode(&result) }()
	var serving sync.WaitGroup
	serving.Go(func() { l.serveStages(ctx, requests.reader, replies.writer) })
	_, exited := proc.Output(cmd)
	proc.CloseAll(outcome.writer, requests.writer)
	serving.Wait()
	if err := <-decoded; err != nil {
		// Until Ginkgo has taken over the signal, a worker has created nothing.
		if cmd.ProcessState == nil || cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGTERM {
			err = errNotStarted
		}
		return Result{}, errors.Join(exited, fmt.Errorf("reading the result: %w", err))
	}
	return result, nil
}
