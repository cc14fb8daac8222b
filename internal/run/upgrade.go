package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/run/worker"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/versions"
)

var errUpgradeFailed = errors.New("no verdict, since the upgrade itself failed")

func (j Job) pathArgs() []string {
	args := []string{"--from", j.Path[0].Version.Minor, "--to", j.Path[len(j.Path)-1].Version.Minor}
	for _, node := range j.Path {
		if node.Custom != "" {
			args = append(args, "--node-image", node.Custom)
		}
	}
	return args
}

// upgrade runs all specs at once, and takes the cluster through its stages between their steps. It reports whether they all cleaned up.
func (c column) upgrade(ctx context.Context, launcher worker.Launcher, specs []catalog.Spec) bool {
	request := c.request(versions.DefaultProfile())
	var next []versions.Version
	for _, node := range request.Next {
		next = append(next, node.Version)
	}
	ahead := launcher.Target.StagesTo(next, specs)
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	const betweenStages = "the specs' own steps"
	hide := c.log.Show(betweenStages)
	defer func() { hide() }()
	together := newConvoy(len(specs), func() (string, error) {
		hide()
		defer func() { hide = c.log.Show(betweenStages) }()
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		stage := ahead[0]
		ahead = ahead[1:]
		release, err := c.job.Clusters.Upgrade(ctx, request, stage)
		switch {
		case err == nil && stage.Version == c.node.Version:
			c.entry.update(func(run *results.Run) { run.Kubernetes = release })
		case err != nil && ctx.Err() == nil:
			c.fail(fmt.Sprintf("the upgrade itself failed, while %s: %v", stage, err))
			giveUp(errUpgradeFailed)
		}
		return release, err
	})
	launcher.Target.Upgrade.Ahead, launcher.Target.Upgrade.Proceed = ahead, together.proceed

	c.log.Say(fmt.Sprintf("preparing %s on Kubernetes %s", results.Plural(len(specs), "spec"), launcher.Target.Kubernetes))
	var left atomic.Bool
	var running sync.WaitGroup
	for _, spec := range specs {
		own := launcher
		running.Go(func() {
			defer together.leave()
			result := own.Run(ctx, spec.ID)
			if result.Outcome == results.NotRun && errors.Is(context.Cause(ctx), errUpgradeFailed) {
				result.Reason = errUpgradeFailed.Error()
			}
			if !c.settle(ctx, own, spec, result) {
				left.Store(true)
			}
		})
	}
	running.Wait()
	return !left.Load()
}
