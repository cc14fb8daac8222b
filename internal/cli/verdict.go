package cli

import (
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/report"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
)

func printFailures(out io.Writer, file results.File, reportDir string) {
	for _, run := range file.Runs {
		for _, spec := range run.Specs {
			if spec.Outcome != results.Failed || spec.SameAs != "" {
				continue
			}
			lines := append([]string{"FAILED " + spec.ID + " on " + run.Kubernetes}, strings.Split(spec.Reason, "\n")...)
			if stopped := run.StoppedBy(spec.ID); len(stopped) > 0 {
				lines = append(lines, "The same error stops: "+strings.Join(stopped, ", "))
			}
			if len(spec.Evidence) > 0 {
				lines = append(lines, "Evidence: "+filepath.Join(reportDir, path.Dir(spec.Evidence[0].Path)))
			}
			lines = append(lines, "Rerun:    "+spec.Rerun)
			_, _ = fmt.Fprintf(out, "%s\n\n", progress.Printable(strings.Join(lines, "\n  ")))
		}
	}
}

func printFailureRates(out io.Writer, file results.File) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, run := range file.Runs {
		for _, spec := range run.Specs {
			if run.Repeat > 1 && spec.Attempts > 0 {
				_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", results.Printable(run.Kubernetes), spec.ID, spec.FailureRate())
			}
		}
	}
	_ = table.Flush()
}

// conclude prints the verdict, and ends the command with its exit status. That is the saved report's, even if nobody is left to read this.
func conclude(cmd *cobra.Command, file results.File, reportDir string) error {
	judgement := results.Judge(file, false)
	lines := slices.Concat([]string{judgement.Verdict.String() + ": " + judgement.Tally()}, judgement.Findings(), report.Overview(file))
	_, _ = fmt.Fprintf(cmd.OutOrStdout(), "%s\nReport: %s\n", strings.Join(lines, "\n  "), filepath.Join(reportDir, report.PageName))
	if code := judgement.Verdict.ExitCode(); code != 0 {
		return exitStatus(code)
	}
	return nil
}
