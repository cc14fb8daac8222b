package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/provider/vm"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/run"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/spec/plan"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/target"
)

// jobFlags are those that run and matrix share.
type jobFlags struct {
	kind                   kindFlags
	settings               target.Settings
	filter                 results.Filter
	procs, repeat          int
	reportDir, require, vm string
	keep, dryRun, emulate  bool
}

func addFilterFlags(cmd *cobra.Command, filter *results.Filter) {
	cmd.Flags().StringVar(&filter.Labels, "label-filter", "", "only the specs whose labels match, such as 'core && !expansion'")
	cmd.Flags().StringSliceVar(&filter.Specs, "spec", nil, "only the specs with this `ID`, or that match a pattern such as 'expansion/*'; can be repeated")
	cmd.Flags().StringSliceVar(&filter.Skip, "skip", nil, "leave out the specs with this `ID`, or that match a pattern; can be repeated")
}

func (f *jobFlags) add(cmd *cobra.Command) {
	addFilterFlags(cmd, &f.filter)
	f.kind.add(cmd)
	addScaleFlag(cmd, &f.settings)
	addTimingFlag(cmd, &f.settings)
	addRegistryFlag(cmd, &f.settings)
	flags := cmd.Flags()
	flags.StringVar(&f.settings.StorageClass, "storage-class", "", "the class of your own driver; each spec works with a copy")
	flags.StringVar(&f.settings.DriverConfig, "driver-config", "", "a `file` that describes your own driver, as claimcheck init writes it")
	flags.StringVar(&f.require, "require", "", "fail the specs that match this label `expression` if they are unsupported")
	flags.BoolVar(&f.settings.AllowDisruptive, "allow-disruptive", false, "with run --kubeconfig, also run the specs labelled cluster-wide")
	flags.IntVar(&f.procs, "procs", procsFor(runtime.NumCPU()), "how many specs run at once in a cluster: five for each of the engine's cores, up to 16")
	flags.IntVar(&f.repeat, "repeat", 1, "run the specs this many times in random order, and report their failure rates; without --kubeconfig, each round has new clusters")
	flags.StringVar(&f.reportDir, "report-dir", "report", "the folder for the report and the evidence")
	flags.StringVar(&f.vm, "vm", "", "run in a virtual machine of this `kind`: cgroup-v1, cgroup-v2 or none; without this flag, only versions that this host cannot boot use one")
	addEmulateFlag(cmd, &f.emulate)
	flags.BoolVar(&f.keep, "keep", false, "leave the clusters running")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the plan, and change nothing")
}

// procsFor is well above the number of cores, since specs mostly wait.
func procsFor(cores int) int { return min(5*max(cores, 1), 16) }

func (f *jobFlags) newJob(log progress.Log, config driverconfig.Config) (job run.Job, err error) {
	job = run.Job{Specs: catalog.All(), Filter: f.filter, Flags: rerunFlags(f.settings), Procs: f.procs, Jobs: 1,
		// Two copies of a user's driver might share a backend.
		Overlap: f.procs > 1 && !f.kind.installs(), StockTiming: f.settings.StockTiming, ReportDir: f.reportDir, Log: log}
	job.Filter.Skip, job.Accept = slices.Concat(f.filter.Skip, config.Skip), config.Accept
	patterns := slices.Clone(config.Skip)
	for _, accepted := range config.Accept {
		patterns = append(patterns, accepted.Spec)
	}
	if err := plan.CheckPatterns(job.Specs, patterns); err != nil {
		return job, fmt.Errorf("the driver config %s: %w", f.settings.DriverConfig, err)
	}
	if job.Selected, err = plan.Select(job.Specs, job.Filter); err != nil {
		return job, err
	}
	if job.Required, err = plan.Required(job.Specs, job.Selected, f.require); err != nil {
		return job, err
	}
	if f.procs < 1 {
		return job, fmt.Errorf("--procs is %d; it has to be 1 or more", f.procs)
	}
	switch {
	case f.repeat < 1:
		return job, fmt.Errorf("--repeat is %d; it has to be 1 or more", f.repeat)
	case f.repeat > 1 && f.keep:
		return job, errors.New("--repeat makes new clusters for each round, so drop --keep")
	case f.repeat > 1:
		job.Repeat = f.repeat
	}
	if f.reportDir == "" {
		return job, errors.New("--report-dir is empty; name a folder")
	}
	job.Executable, err = os.Executable()
	return job, err
}

// run checks the shared flags, lets complete choose the versions and clusters, and prints the verdict.
func (f *jobFlags) run(cmd *cobra.Command, complete func(context.Context, *run.Job, target.Options) error) error {
	log := progress.New(cmd.ErrOrStderr())
	options, err := readSettings(f.settings, log)
	if err != nil {
		return err
	}
	job, err := f.newJob(log, options.Config)
	if err != nil {
		return err
	}
	ctx, stop := untilInterrupted(cmd.Context(), job.Log)
	defer stop()
	if !f.dryRun {
		if err := run.CheckReportDir(f.reportDir); err != nil {
			return err
		}
		if notice := options.CommandNotice(); notice != "" {
			job.Log.Announce(notice)
		}
	}
	if err := complete(ctx, &job, options); err != nil {
		if f.dryRun || job.Resume {
			return err
		}
		return errors.Join(err, run.SetAsideReport(f.reportDir, err))
	}
	// Under Docker Desktop, the engine has only some of this machine's cores.
	if kind, ok := job.Clusters.(run.Kind); ok && kind.Images != nil && !kind.VM.IsVM() && !cmd.Flags().Changed("procs") {
		job.Procs = procsFor(kind.Images.Engine.NCPU)
	}
	if f.dryRun {
		return printPlan(cmd.OutOrStdout(), job, options.CommandNotice())
	}
	file, err := job.Run(ctx)
	if err != nil {
		return err
	}
	printFailures(cmd.OutOrStdout(), file, f.reportDir)
	printFailureRates(cmd.OutOrStdout(), file)
	return conclude(cmd, results.Judge(file, false), f.reportDir)
}

// useKind gives the job new clusters. A dry run does not touch the engine, and so leaves Images nil.
func (f *jobFlags) useKind(ctx context.Context, job *run.Job, options target.Options) (run.Kind, error) {
	switch installs := f.kind.installs(); {
	case installs && !options.NamesClass():
		return run.Kind{}, errors.New("--install needs the class to test: give --storage-class, or name one in a --driver-config")
	case !installs && (options.NamesClass() || f.settings.DriverConfig != ""):
		return run.Kind{}, errors.New("--storage-class and --driver-config describe your own driver; " +
			"say where it runs with `run --kubeconfig FILE`, or how to install it with --install")
	case !installs:
		options.StorageClass, job.Driver = driver.StorageClass, driver.Name
	}
	kind, err := f.kind.read(options)
	kind.Keep, kind.Emulate = f.keep, f.emulate
	if err == nil {
		kind.VM, err = vm.ParseMode(f.vm)
	}
	if err == nil && kind.VM.IsVM() {
		err = kind.SuitsVM()
	}
	if err == nil && !f.dryRun {
		err = f.kind.connect(ctx, &kind, job.Log)
	}
	job.Clusters, job.Fault = kind, kind.Fault
	return kind, err
}
