package run

import (
	"context"
	"slices"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/run/worker"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/spec/plan"
)

// tryClass runs the trial of the class before any other spec, whatever the filter says. It returns the specs
// that may follow, and tells the launcher what the trial has found.
func (c column) tryClass(ctx context.Context, launcher *worker.Launcher, specs []catalog.Spec) (rest []catalog.Spec, clean bool) {
	isTrial := func(spec catalog.Spec) bool { return spec.ID == catalog.TrialID }
	rest = slices.DeleteFunc(slices.Clone(specs), isTrial)
	trial := c.job.Specs[slices.IndexFunc(c.job.Specs, isTrial)]
	c.log.Say("making sure that the class gives each claim a new volume, before any is deleted")
	trialCtx := ctx
	// Cut short, it would have to leave its volumes' storage behind.
	if !launcher.Target.Disposable {
		trialCtx = context.WithoutCancel(ctx)
	}
	result := c.launch(trialCtx, *launcher, trial)
	// A pass that nobody asked for must not earn the run a verdict.
	if slices.ContainsFunc(specs, isTrial) || result.Outcome != results.Passed || result.Leftovers != "" {
		c.settle(ctx, *launcher, trial, result)
	}
	if result.Declined == capability.FSGroup {
		c.log.Say("only root can write to a new volume, so the specs' pods run as root")
		launcher.Target.Config.Workload.RunAsUser = new(int64(0))
	}
	if result.Outcome == results.Passed {
		launcher.Target.ClassTried = true
		return rest, result.Leftovers == ""
	}
	c.explainNotRun(rest, "the class was not shown to be safe; see "+catalog.TrialID)
	return nil, result.Leftovers == ""
}

// dropUnneededTrial keeps a spec that the command does not have from being counted as skipped.
func (j Job) dropUnneededTrial(run *results.Run) {
	at := slices.IndexFunc(run.Specs, func(spec results.Spec) bool { return spec.ID == catalog.TrialID && spec.Outcome == results.Skipped })
	if j.Command != Run && at >= 0 {
		run.Specs = slices.Delete(run.Specs, at, at+1)
		run.Features = plan.Features(slices.Delete(slices.Clone(j.Specs), at, at+1))
	}
}
