package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/run"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/spec/plan"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
)

// printPlan starts with the notice, if there is one.
func printPlan(out io.Writer, job run.Job, notice string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	say := func(text string) { _, _ = fmt.Fprintln(table, text) }
	existing, isExisting := job.Clusters.(run.Existing)
	if notice != "" {
		say(notice)
	}
	if skip := job.Filter.Skip; len(skip) > 0 {
		say("Skipped: " + results.Printable(strings.Join(skip, ", ")))
	}
	for _, node := range job.Nodes {
		if isExisting {
			say("Assumed:")
			for _, assumption := range existing.Target.Assumptions {
				say("  " + results.Printable(redact.Text(assumption)))
			}
			if !existing.Target.ClassTried {
				say("Before any other spec, " + catalog.TrialID + " would make sure that the class is safe.")
			}
			say("Plan for context " + results.Printable(existing.Target.Context) + ":")
		} else {
			say("Plan for Kubernetes " + node.Version.Minor + ", in a new cluster with " + results.Printable(job.Clusters.(run.Kind).Driver.String()) + ":")
			if untested := job.Clusters.(run.Kind).Options.Config.Untested; len(untested) > 0 {
				say("  " + results.UntestedMessage(untested))
			}
		}
		for _, planned := range plan.Results(job.Selected, job.Selected, nil, node.Version) {
			outcome, reason := string(planned.Outcome), planned.Reason
			if planned.Outcome == results.NotRun {
				outcome, reason = "would run", ""
				if spec, _ := catalog.Find(planned.ID); isExisting && existing.Target.Lacks(spec) != "" {
					refused, why := job.Refusal(existing.Target, spec)
					outcome, reason = string(refused), strings.ReplaceAll(why, "\n", "; ")
				}
			}
			say(fmt.Sprintf("  %s\t%s\t%s", outcome, planned.ID, reason))
		}
	}
	say("This was a dry run: nothing was changed or tested.")
	return table.Flush()
}
