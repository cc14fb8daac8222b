package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/provider/existing"
	"github.com/claimcheck/claimcheck/internal/provider/kind"
	"github.com/claimcheck/claimcheck/internal/run"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/target"
)

// addJobFlags adds those that run and matrix share.
func addJobFlags(cmd *cobra.Command, settings *config.Settings) {
	settings.AddFlags(cmd.Flags(), slices.Concat(config.Selection, config.NewCluster, []string{
		"storage-class", "driver-config", "require", "allow-disruptive", "procs", "repeat", "report-dir", "vm", "vm-emulate", "keep", "dry-run"})...)
}

// runJob lets provide choose the versions and their clusters, carries the job out, and prints the verdict.
func runJob(cmd *cobra.Command, command run.Command, settings config.Settings, provide func(context.Context, *run.Job) error) error {
	log := progress.New(cmd.ErrOrStderr())
	// client-go logs what it returns as an error too, as when an upgrade restarts the API server.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	err := settings.Complete()
	for _, warning := range settings.Config.Warnings {
		log.Say(fmt.Sprintf("warning: %s: %s", settings.DriverConfig, warning))
	}
	if err != nil {
		return err
	}
	job, err := run.NewJob(command, settings, log)
	if err != nil {
		return err
	}
	ctx, stop := untilInterrupted(cmd.Context(), log)
	defer stop()
	notice := target.CommandNotice(job.ForTarget)
	if !job.DryRun {
		if err := run.CheckReportDir(job.ReportDir); err != nil {
			return err
		}
		if notice != "" {
			log.Announce(notice)
		}
	}
	switch err := provide(ctx, &job); {
	case err != nil && (job.DryRun || job.Resume):
		return err
	case err != nil:
		return errors.Join(err, run.SetAsideReport(job.ReportDir, err))
	case job.DryRun:
		return printPlan(cmd.OutOrStdout(), job, notice)
	}
	file, err := job.Run(ctx)
	if err != nil {
		return err
	}
	printFailures(cmd.OutOrStdout(), file, job.ReportDir)
	printStalls(cmd.OutOrStdout(), file)
	printFailureRates(cmd.OutOrStdout(), file)
	return conclude(cmd, file, job.ReportDir)
}

// useKind gives the job new clusters. A dry run does not touch the engine, and so has no builder of images.
func useKind(ctx context.Context, cmd *cobra.Command, job *run.Job) (*kind.Provider, error) {
	switch installs := job.Installs(); {
	case installs && !job.NamesClass():
		return nil, errors.New("--install needs the class to test: give --storage-class, or name one in a --driver-config")
	case !installs && (job.NamesClass() || job.DriverConfig != ""):
		return nil, errors.New("--storage-class and --driver-config describe your own driver; " +
			"say where it runs with `run --kubeconfig FILE`, or how to install it with --install")
	case !installs:
		// Two copies of a user's driver might share a backend.
		job.Driver, job.Overlap = driver.Name, job.Procs > 1
	}
	clusters, err := kind.New(job.Settings)
	if job.Clusters = clusters; err != nil || job.DryRun {
		return clusters, err
	}
	if err := clusters.Connect(ctx, job.Log); err != nil {
		return nil, err
	}
	// Under Docker Desktop, the engine has only some of this machine's cores.
	if !job.VM.IsVM() && !cmd.Flags().Changed("procs") {
		job.Procs = clusters.FitProcsToEngine()
	}
	return clusters, nil
}

// useCluster gives the job a cluster that exists. A rerun names it as it was found.
func useCluster(job *run.Job, found target.Target) {
	job.Kubeconfig, job.Context, job.ForCluster = found.Kubeconfig, found.Context, config.Defaults().ForCluster
	job.Clusters, job.Nodes, job.Driver = existing.Provider{Target: found}, []images.Node{{Version: found.Version}}, found.Class.Provisioner
}
