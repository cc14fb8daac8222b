package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/provider/leftovers"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
)

type cleanOptions struct {
	settings  config.Settings
	deadAfter time.Duration
	dryRun    bool
}

func newCleanCommand() *cobra.Command {
	o := cleanOptions{settings: config.Defaults()}
	cmd := &cobra.Command{
		Use: "clean", Short: "Show and remove what killed runs have left", Args: flagsOnly,
		Long: `Show and remove the kind clusters of runs that were killed, and with --kubeconfig what such runs left in that cluster.
A live run is left alone, and so is a cluster from "cluster up" or --keep.

Exit status: 0 if all that was found is gone, 2 if not.`,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	addFlag(cmd, &o.settings, "kubeconfig", "also look in the cluster of this `file`")
	o.settings.AddFlags(cmd.Flags(), "context", "timeout-scale")
	cmd.Flags().DurationVar(&o.deadAfter, "dead-after", space.Silence, "take a run on another machine for dead after this long without its heartbeat")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "only show the leftovers")
	return cmd
}

func (o *cleanOptions) run(cmd *cobra.Command) error {
	err := o.settings.Complete()
	if err != nil {
		return err
	}
	if o.deadAfter < space.ShortestSilence {
		return fmt.Errorf("--dead-after is %s, for which a live run may be silent; give %s or more", o.deadAfter, space.ShortestSilence)
	}
	if !cmd.Flags().Changed("dead-after") {
		o.deadAfter = o.settings.Scale.AtLeast(o.deadAfter)
	}
	log := progress.New(cmd.ErrOrStderr())
	ctx, stop := untilInterrupted(cmd.Context(), log)
	defer stop()

	var found []leftovers.Item
	inCluster := cmd.Flags().Changed("kubeconfig")
	if inCluster {
		if found, err = leftovers.InCluster(ctx, o.settings.ForTarget, o.deadAfter, log); err != nil {
			return err
		}
	}
	if _, err := engine.Inspect(ctx); err == nil {
		inEngine, err := leftovers.InEngine(ctx, log)
		if err != nil {
			return err
		}
		found = append(found, inEngine...)
	} else if !inCluster {
		return fmt.Errorf("%w\nTo clean a cluster of your own, name it with --kubeconfig", err)
	}

	say := func(text string) { _, _ = fmt.Fprintln(cmd.OutOrStdout(), printable(text)) }
	for _, item := range found {
		say(item.String())
	}
	count := results.Plural(leftovers.Count(found), "leftover")
	if o.dryRun {
		say(count + "; nothing was removed")
		return nil
	}
	if err := leftovers.Remove(ctx, found); err != nil {
		return errors.Join(errors.New("not all could be removed"), err)
	}
	say(count + " removed")
	return nil
}
