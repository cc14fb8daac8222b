package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/run"
	"github.com/claimcheck/claimcheck/internal/soak"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
)

// printPlan starts with the notice, if there is one.
func printPlan(out io.Writer, job run.Job, notice string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	say := func(text string) { _, _ = fmt.Fprintln(table, text) }
	if notice != "" {
		say(notice)
	}
	if skip := job.Filter.Skip; len(skip) > 0 {
		say("Skipped: " + results.Printable(strings.Join(skip, ", ")))
	}
	if len(job.Path) > 1 {
		say("The cluster would start on Kubernetes " + job.Path[0].Version.Minor + ", and be upgraded one minor version at a time.")
	}
	for _, node := range job.Nodes {
		preview := job.Clusters.Preview(node)
		for _, line := range preview.Lines {
			say(results.Printable(redact.Text(line)))
		}
		if job.Command == run.Soak && preview.Target != nil {
			say("The soak would hold " + soak.Bound(preview.Target, job.Procs) + ".")
		}
		for _, planned := range job.Planned(job.Selected, node) {
			outcome, reason := string(planned.Outcome), planned.Reason
			if planned.Outcome == results.NotRun {
				outcome, reason = "would run", ""
				if spec, _ := catalog.Find(planned.ID); preview.Target != nil {
					if refused, why := job.Refusal(*preview.Target, spec); why != "" {
						outcome, reason = string(refused), strings.ReplaceAll(why, "\n", "; ")
					}
				}
			}
			say(fmt.Sprintf("  %s\t%s\t%s", outcome, planned.ID, reason))
		}
	}
	say("This was a dry run: nothing was changed or tested.")
	return table.Flush()
}
