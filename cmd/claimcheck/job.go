package main

import (
	"context"
	"fmt"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/catalog"
	"github.com/claimcheck/claimcheck/internal/plan"
	"github.com/claimcheck/claimcheck/internal/progress"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/runner"
)

// jobFlags are those that run and matrix share.
type jobFlags struct {
	filter    results.Filter
	procs     int
	reportDir string
	images    string
	keep      bool
}

func addFilterFlags(cmd *cobra.Command, filter *results.Filter) {
	cmd.Flags().StringVar(&filter.Labels, "label-filter", "", "only the specs whose labels match, such as 'core && !expansion'")
	cmd.Flags().StringSliceVar(&filter.Specs, "spec", nil, "only the spec with this `ID`; can be repeated")
}

func (f *jobFlags) add(cmd *cobra.Command) {
	addFilterFlags(cmd, &f.filter)
	addImagesFlag(cmd, &f.images)
	// Specs mostly wait, so many more than one can share a core.
	cmd.Flags().IntVar(&f.procs, "procs", min(5*runtime.NumCPU(), 16), "how many specs run at once in a cluster")
	cmd.Flags().StringVar(&f.reportDir, "report-dir", "report", "the folder for the report and the evidence")
	cmd.Flags().BoolVar(&f.keep, "keep", false, "leave the clusters running")
}

// run checks the shared flags, lets complete choose the versions and clusters, and prints the verdict.
func (f *jobFlags) run(cmd *cobra.Command, complete func(context.Context, *runner.Job) error) (err error) {
	job := runner.Job{Specs: catalog.All(), Filter: f.filter, Procs: f.procs, Jobs: 1, ReportDir: f.reportDir, Log: progress.New(cmd.ErrOrStderr())}
	if job.Selected, err = plan.Select(job.Specs, f.filter); err != nil {
		return err
	}
	if f.procs < 1 {
		return fmt.Errorf("--procs is %d; it has to be 1 or more", f.procs)
	}
	if f.reportDir == "" {
		return fmt.Errorf("--report-dir is empty; name a folder")
	}
	if job.Executable, err = os.Executable(); err != nil {
		return err
	}
	ctx, stop := untilInterrupted(cmd.Context(), job.Log)
	defer stop()
	if err := complete(ctx, &job); err != nil {
		return err
	}
	file, err := job.Run(ctx)
	if err != nil {
		return err
	}
	printFailures(cmd.OutOrStdout(), file, f.reportDir)
	return conclude(cmd, results.Judge(file, false), f.reportDir)
}
