// Package bench times claimcheck as a user runs it, and shows where the time goes.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/claimcheck/claimcheck/hack/internal/trial"
	"github.com/claimcheck/claimcheck/internal/results"
)

const (
	core = "--label-filter=core"
	// warmUp builds what is missing, and brings the images into the page cache.
	warmUp = "--spec=api/csinode-versions"
)

// Measure is one timed run.
type Measure struct {
	Name    string
	Flags   []string
	Elapsed time.Duration
	Run     results.Run
	Usage   Usage
}

// Figures are all that a benchmark has measured.
type Figures struct {
	Default, Floor, Baseline, Everything Measure
	Answers                              []Answer
}

// Answer is the median time of a command that needs no cluster.
type Answer struct {
	Command string
	Median  time.Duration
}

// Take measures on the default version. It fails unless every run conforms, and stock timing changes no result.
func Take(ctx context.Context, command trial.Command) (f Figures, err error) {
	for _, line := range []string{"list", "--help", "run --spec no/such-spec"} {
		f.Answers = append(f.Answers, Answer{line, medianTime(ctx, command.Binary, strings.Fields(line))})
	}
	measure := func(name string, flags ...string) (m Measure) {
		if err == nil {
			m, err = take(ctx, command, name, flags)
		}
		return m
	}
	measure("warm-up", warmUp)
	if f.Default = measure("default", core); err != nil {
		return f, err
	}
	f.Floor = measure("floor", "--spec="+slowestFirst(f.Default.Run)[0].ID)
	f.Everything = measure("every-spec")
	f.Baseline = measure("baseline", core, "--stock-timing", "--procs=1")
	if err != nil {
		return f, err
	}
	return f, sameResults(f.Baseline.Run, f.Default.Run)
}

func take(ctx context.Context, command trial.Command, name string, flags []string) (m Measure, err error) {
	m = Measure{Name: name, Flags: flags}
	stopSampling := sample(ctx, command.Binary)
	started := time.Now()
	m.Run, err = command.Run(ctx, name, flags...)
	m.Elapsed = time.Since(started)
	m.Usage = stopSampling()
	if judgement := results.Judge(results.File{Runs: []results.Run{m.Run}}, false); err == nil && judgement.Verdict != results.Conforms {
		err = fmt.Errorf("the %s run does not conform, so its time means nothing: %s", name, strings.Join(judgement.Reasons, "; "))
	}
	command.Log.Say(fmt.Sprintf("%s: %s, with the cores %.0f%% busy, %s in claimcheck and %s in one cluster",
		name, m.Elapsed.Round(time.Second), 100*m.Usage.Busy, mib(m.Usage.Processes), mib(m.Usage.Cluster)))
	return m, err
}

func medianTime(ctx context.Context, binary string, args []string) time.Duration {
	times := make([]time.Duration, 11)
	for i := range times {
		started := time.Now()
		_ = exec.CommandContext(ctx, binary, args...).Run()
		times[i] = time.Since(started)
	}
	return median(times)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func slowestFirst(run results.Run) []results.Spec {
	ran := slices.DeleteFunc(slices.Clone(run.Specs), func(s results.Spec) bool { return !s.Outcome.Executed() })
	slices.SortStableFunc(ran, func(a, b results.Spec) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return ran
}

func sameResults(stock, tuned results.Run) (err error) {
	for _, spec := range stock.Specs {
		if other := tuned.Spec(spec.ID); other.Outcome != spec.Outcome || other.Observed != spec.Observed {
			err = errors.Join(err, fmt.Errorf("%s is %s (%s) with stock timing, and %s (%s) without", spec.ID, spec.Outcome, spec.Observed, other.Outcome, other.Observed))
		}
	}
	return err
}
