package cli

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/run"
	"github.com/claimcheck/claimcheck/internal/soak"
	"github.com/claimcheck/claimcheck/internal/soak/model"
)

type soakOptions struct {
	soak.Options
	replay string
}

func newSoakCommand() *cobra.Command {
	var o soakOptions
	var node oneNodeFlags
	settings := config.SoakDefaults()
	cmd := &cobra.Command{
		Use:   "soak",
		Short: "Look for defects in random orders of operations",
		Long: `Play random histories of storage operations, and check each step against what Kubernetes and CSI promise.
A history that fails is cut down to a short one, printed, and saved for --replay.
Exit status: 0 if every check held, 1 if one was broken, 2 if there is no verdict.`,
		Example: `  claimcheck soak --duration 5m --seed 7
  claimcheck soak --install deploy/ --storage-class fast --duration 1h --keep-going
  claimcheck soak --replay history.yaml`,
		Args: flagsOnly,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.complete(cmd, settings.ReportDir); err != nil {
				return err
			}
			return runJob(cmd, run.Soak, settings, func(ctx context.Context, job *run.Job) error {
				// The driver config's skips are about specs.
				job.Soak, job.Filter.Skip = o.Options, nil
				return useOne(ctx, cmd, job, node)
			})
		},
	}
	flags := cmd.Flags()
	settings.AddFlags(flags, slices.Concat(config.NewCluster, []string{"storage-class", "driver-config", "report-dir", "vm", "vm-emulate", "keep", "dry-run"})...)
	addOneClusterFlags(cmd, &settings, &node)
	addFlag(cmd, &settings, "procs", "how many histories are played at once: five for every two of the engine's cores, up to 8")
	addFlag(cmd, &settings, "allow-disruptive", "with the --kubeconfig of a cluster that claimcheck made, also disturb calls and restart things")
	flags.DurationVar(&o.Duration, "duration", 5*time.Minute, "how long to begin new steps")
	flags.Uint64Var(&o.Seed, "seed", 0, "the same `number` gives the same histories (default a random one)")
	flags.DurationVar(&o.ShrinkFor, "shrink-time", 3*time.Minute, "how long to spend on cutting each failure down; 0 leaves it as it was found")
	flags.BoolVar(&o.KeepGoing, "keep-going", false, "go on after a failure, until --duration has passed")
	flags.StringVar(&o.replay, "replay", "", "play the history in this `file` once, in place of random ones")
	return cmd
}

func (o *soakOptions) complete(cmd *cobra.Command, reportDir string) (err error) {
	if o.Duration <= 0 || o.ShrinkFor < 0 {
		return errors.New("--duration has to be above zero, and --shrink-time cannot be below it; write them like 90s or 5m")
	}
	if !cmd.Flags().Changed("seed") {
		o.Seed = rand.Uint64N(1_000_000)
	}
	if o.replay == "" {
		return nil
	}
	if err := refuseFlags(cmd, "is for random histories, and --replay gives one; drop one of the two", "duration", "seed", "shrink-time", "keep-going"); err != nil {
		return err
	}
	if o.Replay, err = model.Load(o.replay); err != nil {
		return fmt.Errorf("--replay: %w", err)
	}
	file, fileErr := filepath.Abs(o.replay)
	evidence, dirErr := filepath.Abs(filepath.Join(reportDir, "evidence"))
	if within, _ := filepath.Rel(evidence, file); filepath.IsLocal(within) {
		return fmt.Errorf("%s is a part of the report that this run would replace; give another --report-dir", o.replay)
	}
	return errors.Join(fileErr, dirErr)
}
