package run

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/run/worker"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/spec/plan"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// clustersAtOnce bounds the memory of one version.
const clustersAtOnce = 2

func (c column) groups() []plan.Group {
	return plan.Groups(c.job.Specs, c.entry.read().Specs, c.node.Version, c.job.Clusters.CanHave)
}

func (c column) runGroups(ctx context.Context) {
	groups, clean := c.groups(), c.entry.read().CleanedUp
	c.entry.update(func(run *results.Run) { run.CleanedUp = false })
	for round := 1; round <= c.job.Repeat && c.goesOn(ctx); round++ {
		if c.job.Repeat > 1 {
			c.log.Say(fmt.Sprintf("round %d of %d", round, c.job.Repeat))
			for _, group := range groups {
				rand.Shuffle(len(group.Specs), func(i, j int) { group.Specs[i], group.Specs[j] = group.Specs[j], group.Specs[i] })
			}
		}
		clean = c.runRound(ctx, groups) && clean
	}
	c.entry.update(func(run *results.Run) {
		run.CleanedUp = clean
		run.PointToCauses()
	})
}

func (c column) goesOn(ctx context.Context) bool {
	return ctx.Err() == nil && c.entry.read().Unavailable == ""
}

// runRound runs each group once, and reports whether they left nothing.
func (c column) runRound(ctx context.Context, groups []plan.Group) bool {
	var left atomic.Bool
	var clusters errgroup.Group
	clusters.SetLimit(1)
	if c.job.Overlap {
		clusters.SetLimit(clustersAtOnce)
	}
	for _, group := range groups {
		eased := make(chan struct{})
		easing := sync.OnceFunc(func() { close(eased) })
		clusters.Go(func() error {
			defer easing()
			if c.goesOn(ctx) && !c.runGroup(ctx, group, easing) {
				left.Store(true)
			}
			return nil
		})
		<-eased
	}
	_ = clusters.Wait()
	return !left.Load()
}

// runGroup reports whether it left nothing. It calls easing when its cluster no longer keeps the machine busy.
func (c column) runGroup(ctx context.Context, group plan.Group, easing func()) bool {
	request, clean := c.request(group.Profile), true

	lap := c.stopwatch(group.Profile.Name)
	defer lap(results.Removal)
	cluster, err := c.job.Clusters.Acquire(ctx, request)
	lap(results.Creation)
	var unavailable images.UnavailableError
	switch {
	case ctx.Err() != nil:
	case errors.As(err, &unavailable):
		c.markUnavailable(unavailable.Reason)
	case err != nil:
		c.fail(fmt.Sprintf("no cluster with the %s profile: %v", group.Profile.Name, err))
		c.explainNotRun(group.Specs, "no cluster: "+results.Brief(redact.Text(err.Error())))
	default:
		c.entry.update(func(run *results.Run) {
			if run.Environment, run.Driver = cluster.Environment, cluster.Class.Provisioner; len(request.Next) > 0 {
				run.UpgradedFrom = cluster.Kubernetes
			} else {
				run.Kubernetes = cluster.Kubernetes
			}
			run.UsersDriver, run.Untested = cluster.Class.Provisioner != "" && cluster.Class.Provisioner != driver.Name, cluster.Config.Untested
			// Another profile's cluster may be too small to show all that the driver can do.
			if run.Capabilities == nil || group.Profile.Name == versions.DefaultProfile().Name {
				run.Capabilities = cluster.Claims()
			}
			run.Undemanded = nil
			for _, need := range cluster.Config.Undemanded {
				run.Undemanded = append(run.Undemanded, string(need))
			}
		})
		clean = c.runSpecs(ctx, cluster, c.supported(cluster, group.Specs), easing) || cluster.Disposable
		lap(results.Specs)
	}
	return c.removed(c.job.Clusters.Release(ctx, request)) && clean
}

// stopwatch returns a function that records the time since its last call as a phase.
func (c column) stopwatch(profile string) (lap func(phase string)) {
	last := time.Now()
	return func(phase string) {
		step := results.Step{Text: phase + profile, Seconds: float64(time.Since(last).Milliseconds()/100) / 10}
		last = time.Now()
		c.entry.update(func(run *results.Run) { run.Phases = append(run.Phases, step) })
	}
}

// supported records the specs that the target cannot run, and returns the rest.
func (c column) supported(cluster target.Target, specs []catalog.Spec) (rest []catalog.Spec) {
	// The reference driver in a new cluster leaves nothing to assume.
	if !cluster.Disposable || !cluster.Offers(capability.ReferenceDriver) {
		c.log.Say("assumed:\n  " + strings.Join(cluster.Assumptions(), "\n  "))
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
func (c column) runSpecs(ctx context.Context, cluster target.Target, specs []catalog.Spec, easing func()) (clean bool) {
	cluster.EvidenceDir, cluster.RunAwaitsNamespaces = c.evidenceDir(), true
	c.departures = newDepartures(cluster, c.fail)
	defer func() { clean = c.departures.await() && clean }()
	launcher := worker.Launcher{Executable: c.job.Executable, Target: cluster}
	var left, gone atomic.Bool
	if !cluster.ClassTried && len(specs) > 0 && ctx.Err() == nil {
		rest, clean := c.tryClass(ctx, &launcher, specs)
		if len(rest) == 0 {
			return clean
		}
		left.Store(!clean)
		specs = rest
	}
	switch c.job.Command {
	case Upgrade:
		return c.upgrade(ctx, launcher, specs) && !left.Load()
	case Soak:
		return c.soak(ctx, &launcher.Target) && !left.Load()
	}
	c.log.Say(fmt.Sprintf("running %s on Kubernetes %s, up to %d at a time", results.Plural(len(specs), "spec"), cluster.Kubernetes, c.job.Procs))
	schedule(specs, c.job.Procs, easing, func(spec catalog.Spec) {
		if gone.Load() {
			c.explainNotRun([]catalog.Spec{spec}, "the cluster no longer answers")
		} else if ctx.Err() == nil {
			result := c.launch(ctx, launcher, spec)
			if !c.settle(ctx, launcher, spec, result) {
				left.Store(true)
				// Or each of the rest would wait out the outage by itself.
				if _, err := target.Connect(ctx, cluster.ForTarget); err != nil && result.Outcome == results.NotRun && ctx.Err() == nil {
					gone.Store(true)
				}
			}
		}
	})
	return !left.Load()
}

func (c column) launch(ctx context.Context, launcher worker.Launcher, spec catalog.Spec) worker.Result {
	defer c.log.Show(spec.ID)()
	result := launcher.Run(ctx, spec.ID)
	c.departures.follow(ctx, spec.ID, result.Departing)
	return result
}

// settle records a result, and reports whether the spec cleaned up.
func (c column) settle(ctx context.Context, launcher worker.Launcher, spec catalog.Spec, result worker.Result) (clean bool) {
	switch result.Outcome {
	case results.Failed:
		result.Reason = strings.TrimSpace(result.Reason + "\n" + strings.Join(launcher.Target.Capabilities.Doubts(spec.Needs...), "\n"))
	case results.Unsupported:
		result.Outcome, result.Reason = c.job.unsupported(spec.ID, result.Reason)
	}
	result.Behaviour = launcher.Target.Behaviour(spec, result.Outcome)
	c.record(spec.ID, result, 1)
	if c.job.Repeat > 1 && result.Outcome == results.NotRun && ctx.Err() == nil {
		// The next round replaces the spec's own reason.
		c.fail(spec.ID + " had no result: " + result.Reason)
	}
	if result.Leftovers != "" {
		c.fail(leftoversPrefix(spec.ID) + result.Leftovers)
	}
	return result.Leftovers == ""
}
