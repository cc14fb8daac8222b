package run

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/provider"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// column runs one version. Whatever goes wrong ends up in its results, and does not stop the others.
type column struct {
	job   Job
	node  images.Node
	entry entry
	log   progress.Log
	// departures is set while a cluster runs specs.
	departures *departures
}

func (c column) run(ctx context.Context) {
	if ctx.Err() != nil {
		return
	}
	started := time.Now()
	c.entry.zero = started.Add(-time.Duration(c.entry.read().Seconds * float64(time.Second)))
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
	if len(c.groups()) == 0 || !c.runInVM(ctx) {
		c.runGroups(ctx)
	}
	c.entry.update(c.job.dropUnneededTrial)
}

// request names the cluster after the run's start, so that a resumed run can find what a killed one left.
func (c column) request(profile versions.Profile) provider.Request {
	startedAt := c.entry.read().StartedAt.Format(time.RFC3339Nano)
	name := "claimcheck-" + strings.ReplaceAll(c.node.Version.Minor, ".", "-") + "-" + cache.Key(c.job.ReportDir, startedAt, profile.Name)[:8]
	request := provider.Request{Node: c.node, Profile: profile, Name: name, Log: c.log, EvidenceDir: c.evidenceDir()}
	if c.job.Command == Upgrade {
		request.Node, request.Next = c.job.Path[0], c.job.Path[1:]
	}
	return request
}

func (c column) evidenceDir() string {
	return filepath.Join(c.job.ReportDir, "evidence", "v"+c.node.Version.Minor)
}

func (c column) removeEarlierClusters(ctx context.Context) {
	var err error
	for _, profile := range versions.Profiles() {
		err = errors.Join(err, c.job.Clusters.Release(ctx, c.request(profile)))
	}
	clean := c.removed(err)
	c.entry.update(func(run *results.Run) { run.CleanedUp = clean })
}

// removed reports whether a removal went well, and records it if not.
func (c column) removed(removal error) bool {
	if removal != nil {
		c.fail("clean-up failed: " + removal.Error())
	}
	return removal == nil
}

func (c column) fail(text string) {
	text = redact.Text(text)
	c.log.Say(text)
	c.entry.update(func(run *results.Run) { run.Errors = append(run.Errors, text) })
}

// markUnavailable makes the whole column not-run, if nothing about the version was seen.
func (c column) markUnavailable(reason string) {
	reason = redact.Text(reason)
	// Or --allow-unavailable would excuse the rest of a version that this host can run.
	if c.entry.read().Attempted() {
		c.fail("the version is no longer available: " + reason)
		return
	}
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
