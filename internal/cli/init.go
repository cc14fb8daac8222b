package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/run"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/target"
)

type initOptions struct {
	settings config.Settings
	out      string
	readOnly bool
}

func newInitCommand() *cobra.Command {
	o := initOptions{settings: config.Defaults()}
	cmd := &cobra.Command{
		Use: "init", Short: "Write a driver config from what a class's driver can do", Args: flagsOnly,
		Long: `Write a driver config for a class. What the cluster does not show, such as block mode and clones, is tried
with a few specs. They make volumes and remove them again, as a run does, if the user has a run's permissions.`,
		Example: "  claimcheck init --kubeconfig ~/.kube/config --storage-class fast",
		RunE:    func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	addFlag(cmd, &o.settings, "kubeconfig", "look into the cluster of this `file`")
	addFlag(cmd, &o.settings, "storage-class", "the class to describe (default the cluster's only one)")
	o.settings.AddFlags(cmd.Flags(), "context", "timeout-scale", "image-registry", "image-pull-secret")
	cmd.Flags().StringVar(&o.out, "out", "claimcheck-driver.yaml", "the `file` to write, which must not exist; - prints it")
	cmd.Flags().BoolVar(&o.readOnly, "read-only", false, "only read the cluster, and try nothing")
	return cmd
}

func (o *initOptions) run(cmd *cobra.Command) error {
	if _, err := os.Lstat(o.out); o.out != "-" && err == nil {
		return errExists(o.out)
	}
	if err := o.settings.Complete(); err != nil {
		return err
	}
	log := progress.New(cmd.ErrOrStderr())
	ctx, stop := untilInterrupted(cmd.Context(), log)
	defer stop()
	found, err := target.Examine(ctx, o.settings.ForTarget)
	if err != nil {
		return err
	}
	findings := run.Findings(found)
	if o.settings.StorageClass, o.settings.Filter.Specs = found.Class.Name, run.Trials(found); !o.readOnly && len(o.settings.Filter.Specs) > 0 {
		switch tried, err := o.try(ctx, log, cmd.ErrOrStderr()); {
		case errors.Is(err, target.ErrPermissions):
			log.Say("nothing is tried, since " + err.Error())
		case err != nil:
			return err
		default:
			run.Settle(findings, tried)
		}
	}
	text, err := findings.Render()
	if err == nil && o.out != "-" {
		err = writeNewFile(o.out, text)
		text = fmt.Sprintf("Wrote %s. Read its comments, then give it to `claimcheck run` with --driver-config.\n", o.out)
	}
	if err == nil {
		_, err = io.WriteString(cmd.OutOrStdout(), text)
	}
	return err
}

// try runs the selected specs, and keeps their report only if one has failed or had no result.
func (o *initOptions) try(ctx context.Context, log progress.Log, out io.Writer) (tried results.Run, err error) {
	job, err := run.NewJob(run.Run, o.settings, log)
	if err != nil {
		return tried, err
	}
	found, err := target.Discover(ctx, job.ForTarget)
	if err != nil {
		return tried, err
	}
	useCluster(&job, found)
	if job.ReportDir, err = os.MkdirTemp("", "claimcheck-init-"); err != nil {
		return tried, err
	}
	file, err := job.Run(ctx)
	if counts := results.Count(file.Runs...); counts[results.Failed] > 0 || counts[results.NotRun] > 0 && ctx.Err() == nil {
		printFailures(out, file, job.ReportDir)
		log.Say("the report of what was tried is in " + job.ReportDir)
	} else {
		err = errors.Join(err, os.RemoveAll(job.ReportDir))
	}
	if err = errors.Join(err, context.Cause(ctx)); err != nil {
		return tried, err
	}
	if tried = file.Runs[0]; len(tried.Errors) > 0 {
		err = errors.New(strings.Join(tried.Errors, "\n"))
	}
	return tried, err
}

func errExists(path string) error {
	return fmt.Errorf("%s exists, and is left alone; name another file with --out", path)
}

func writeNewFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return errExists(path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
