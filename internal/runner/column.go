package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/claimcheck/claimcheck/internal/cache"
	"github.com/claimcheck/claimcheck/internal/catalog"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/plan"
	"github.com/claimcheck/claimcheck/internal/proc"
	"github.com/claimcheck/claimcheck/internal/progress"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/internal/vm"
	"github.com/claimcheck/claimcheck/internal/worker"
)

const (
	excerptLines = 30
	excerptBytes = 4 << 10
)

// column runs one version. Whatever goes wrong ends up in its results, and does not stop the others.
type column struct {
	job   Job
	node  images.Node
	entry entry
	log   progress.Log
}

func (c column) run(ctx context.Context) {
	if ctx.Err() != nil {
		return
	}
	started := time.Now()
	if !c.entry.read().CleanedUp {
		c.removeEarlierClusters(ctx)
	}
	c.entry.update(func(run *results.Run) {
		if run.StartedAt.IsZero() {
			run.StartedAt = started.UTC().Truncate(time.Millisecond)
		}
	})
	if c.node.Version.BeyondTable() {
		c.log.Say(fmt.Sprintf("warning: Kubernetes %s is newer than claimcheck's version table, and runs with the newest expectations", c.node.Version.Minor))
	}
	if kind, ok := c.job.Clusters.(Kind); ok && kind.vmFor(c.node.Version) != vm.None && len(c.groups()) > 0 {
		c.runInVM(ctx, kind, kind.vmFor(c.node.Version))
	} else {
		c.runGroups(ctx)
	}
	c.entry.update(func(run *results.Run) { run.Seconds += time.Since(started).Round(time.Second).Seconds() })
}

func (c column) groups() []plan.Group {
	return plan.Groups(c.job.Specs, c.entry.read().Specs, c.node.Version, c.job.Clusters.CanHave)
}

func (c column) runGroups(ctx context.Context) {
	for _, group := range c.groups() {
		if ctx.Err() == nil && c.entry.read().Unavailable == "" {
			c.runGroup(ctx, group)
		}
	}
}

// request names the cluster after the run's start, so that a resumed run can find what a killed one left.
func (c column) request(profile versions.Profile) Request {
	startedAt := c.entry.read().StartedAt.Format(time.RFC3339Nano)
	name := "claimcheck-" + strings.ReplaceAll(c.node.Version.Minor, ".", "-") + "-" + cache.Key(c.job.ReportDir, startedAt, profile.Name)[:8]
	return Request{Node: c.node, Profile: profile, Name: name, Log: c.log, EvidenceDir: c.evidenceDir()}
}

func (c column) evidenceDir() string {
	return filepath.Join(c.job.ReportDir, "evidence", "v"+c.node.Version.Minor)
}

func (c column) removeEarlierClusters(ctx context.Context) {
	var err error
	for _, profile := range versions.Profiles() {
		err = errors.Join(err, c.job.Clusters.Release(ctx, c.request(profile)))
	}
	c.settle(true, err)
}

// settle records whether all is clean, given that it was before and how a removal went.
func (c column) settle(wasClean bool, removal error) {
	if removal != nil {
		c.fail("clean-up failed: " + removal.Error())
	}
	c.entry.update(func(run *results.Run) { run.CleanedUp = wasClean && removal == nil })
}

func (c column) fail(text string) {
	c.log.Say(text)
	c.entry.update(func(run *results.Run) { run.Errors = append(run.Errors, text) })
}

func (c column) runGroup(ctx context.Context, group plan.Group) {
	request, wasClean := c.request(group.Profile), c.entry.read().CleanedUp
	c.entry.update(func(run *results.Run) { run.CleanedUp = false })

	cluster, err := c.job.Clusters.Acquire(ctx, request)
	var unavailable images.UnavailableError
	switch {
	case ctx.Err() != nil:
	case errors.As(err, &unavailable):
		c.markUnavailable(unavailable.Reason)
	case err != nil:
		c.fail(fmt.Sprintf("no cluster with the %s profile: %v", group.Profile.Name, err))
		for _, spec := range group.Specs {
			c.updateSpec(spec.ID, func(s *results.Spec) { s.Reason = "no cluster: " + results.Brief(err.Error()) })
		}
	default:
		c.entry.update(func(run *results.Run) {
			run.Kubernetes, run.Environment, run.Driver = cluster.Kubernetes, cluster.Environment, cluster.Class.Provisioner
		})
		specsClean := c.runSpecs(ctx, cluster, c.supported(cluster, group.Specs))
		wasClean = wasClean && (specsClean || cluster.Disposable)
	}
	c.settle(wasClean, c.job.Clusters.Release(ctx, request))
}

// markUnavailable makes the whole column not-run, since nothing about the version was seen.
func (c column) markUnavailable(reason string) {
	c.log.Say("not run: " + reason)
	c.entry.update(func(run *results.Run) {
		run.Unavailable, run.AllowUnavailable = reason, c.job.AllowUnavailable
		for i, spec := range run.Specs {
			if spec.Outcome == results.NotRun || spec.Outcome == results.NotApplicable {
				run.Specs[i].Outcome, run.Specs[i].Reason = results.NotRun, reason
			}
		}
	})
}

// supported records the specs that the target cannot run, and returns the rest.
func (c column) supported(cluster target.Target, specs []catalog.Spec) (rest []catalog.Spec) {
	// The reference driver in a new cluster leaves nothing to assume.
	if !cluster.Disposable || !cluster.Inspection {
		c.log.Say("assumed:\n  " + strings.Join(cluster.Assumptions, "\n  "))
	}
	for _, spec := range specs {
		if outcome, reason := c.job.Refusal(cluster, spec); reason != "" {
			c.record(spec.ID, worker.Result{Outcome: outcome, Reason: reason}, 0)
		} else {
			rest = append(rest, spec)
		}
	}
	return rest
}

// runSpecs reports whether every spec cleaned up after itself.
func (c column) runSpecs(ctx context.Context, cluster target.Target, specs []catalog.Spec) bool {
	launcher := worker.Launcher{Executable: c.job.Executable, Target: cluster, EvidenceDir: c.evidenceDir()}
	c.log.Say(fmt.Sprintf("running %s on Kubernetes %s, up to %d at a time", results.Plural(len(specs), "spec"), cluster.Kubernetes, c.job.Procs))
	var left atomic.Bool
	schedule(specs, c.job.Procs, func(spec catalog.Spec) {
		if ctx.Err() == nil && !c.runSpec(ctx, launcher, spec) {
			left.Store(true)
		}
	})
	return !left.Load()
}

func (c column) runSpec(ctx context.Context, launcher worker.Launcher, spec catalog.Spec) (clean bool) {
	done := c.log.Show(spec.ID)
	result := launcher.Run(ctx, spec.ID)
	done()
	switch result.Outcome {
	case results.Failed:
		result.Reason = strings.TrimSpace(result.Reason + "\n" + launcher.Target.Doubts(spec))
	case results.Unsupported:
		result.Outcome, result.Reason = c.job.unsupported(spec.ID, result.Reason)
	}
	c.record(spec.ID, result, 1)
	if result.Leftovers != "" {
		c.fail(leftoversPrefix(spec.ID) + result.Leftovers)
	}
	return result.Leftovers == ""
}

func (c column) record(id string, result worker.Result, attempts int) {
	line := fmt.Sprintf("%-11s %s", result.Outcome, id)
	if attempts > 0 {
		line += fmt.Sprintf(" (%.0fs)", result.Seconds)
	}
	// A failure is explained in full at the end.
	if result.Reason != "" && result.Outcome != results.Failed {
		line += ": " + strings.ReplaceAll(result.Reason, "\n", "; ")
	}
	c.log.Say(line)
	var evidence []results.Evidence
	if result.Outcome != results.Passed || result.Leftovers != "" {
		evidence = c.collectEvidence(id)
	}
	var require []string
	if slices.Contains(c.job.Required, id) {
		subject, _, _ := strings.Cut(id, "/")
		require = []string{"--require", subject}
	}
	rerun := slices.Concat([]string{"claimcheck", "run"}, c.job.Clusters.Flags(c.node), c.job.Flags, require, []string{"--spec", id})
	c.updateSpec(id, func(s *results.Spec) {
		s.Outcome, s.Reason, s.Observed, s.Seconds, s.Steps = result.Outcome, result.Reason, result.Observed, result.Seconds, result.Steps
		s.Attempts, s.Evidence, s.Rerun = attempts, evidence, shellescape.QuoteCommand(rerun)
	})
}

func (c column) updateSpec(id string, change func(*results.Spec)) {
	c.entry.update(func(run *results.Run) {
		change(&run.Specs[slices.IndexFunc(run.Specs, func(s results.Spec) bool { return s.ID == id })])
	})
}

func (c column) collectEvidence(id string) []results.Evidence {
	dir := filepath.Join(c.evidenceDir(), filepath.FromSlash(id))
	files, _ := os.ReadDir(dir)
	var evidence []results.Evidence
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		text, err := os.ReadFile(path)
		if err != nil {
			continue
		}
		excerpt := proc.Tail(string(text), excerptLines)
		evidence = append(evidence, results.Evidence{
			Name:    file.Name(),
			Path:    filepath.ToSlash(strings.TrimPrefix(path, c.job.ReportDir+string(filepath.Separator))),
			Excerpt: strings.ToValidUTF8(excerpt[max(0, len(excerpt)-excerptBytes):], ""),
		})
	}
	return evidence
}
