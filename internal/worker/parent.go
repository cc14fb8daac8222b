package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/claimcheck/claimcheck/internal/catalog"
	"github.com/claimcheck/claimcheck/internal/proc"
	"github.com/claimcheck/claimcheck/internal/results"
)

// cleanUpGrace is longer than a spec's own limit on its clean-up.
const cleanUpGrace = 6 * time.Minute

// Launcher starts workers against one cluster.
type Launcher struct {
	Executable  string
	Kubeconfig  string
	EvidenceDir string
	// Disposable says that the cluster is about to be removed anyway, so an interrupted spec need not clean up.
	Disposable bool
}

// Run runs one spec in a child process. A child that gives no result is not-run, never passed.
func (l Launcher) Run(ctx context.Context, id string) Result {
	result, err := l.run(ctx, id)
	switch {
	case err == nil:
		return result
	case ctx.Err() != nil && l.Disposable:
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
	defer closeAll(resultReader, resultWriter)
	lifelineReader, lifelineWriter, err := os.Pipe()
	if err != nil {
		return result, err
	}
	defer closeAll(lifelineReader, lifelineWriter)

	cmd := proc.Command(ctx, l.Executable, Command, id)
	cmd.ExtraFiles = []*os.File{resultWriter, lifelineReader}
	// Ginkgo's variables could make it skip or repeat the spec.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "GINKGO_") }),
		catalog.KubeconfigVariable+"="+l.Kubeconfig, catalog.EvidenceDirVariable+"="+l.EvidenceDir)
	cmd.Stdout = io.Discard
	cmd.WaitDelay = cleanUpGrace
	if l.Disposable {
		cmd.Cancel = func() error { return cmd.Process.Kill() }
	}
	decoded := make(chan error, 1)
	go func() { decoded <- json.NewDecoder(resultReader).Decode(&result) }()
	_, exited := proc.Output(cmd)
	closeAll(resultWriter)
	if err := <-decoded; err != nil {
		return Result{}, errors.Join(exited, fmt.Errorf("reading the result: %w", err))
	}
	return result, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
