package bench

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/claimcheck/claimcheck/internal/results"
)

const specsShown = 8

// Page words the figures in Markdown.
func (f Figures) Page() string {
	var page strings.Builder
	line := func(format string, cells ...string) { page.WriteString(format + strings.Join(cells, " | ") + " |\n") }
	row := func(cells ...string) { line("| ", cells...) }
	table := func(titles ...string) {
		line("\n| ", titles...)
		page.WriteString(strings.Repeat("|---", len(titles)) + "|\n")
	}

	fmt.Fprintf(&page, "On Kubernetes %s, the default is %.1f times faster than the baseline, and takes %.2f times the floor.\n",
		f.Default.Run.Kubernetes, f.Baseline.Elapsed.Seconds()/f.Default.Elapsed.Seconds(), f.Default.Elapsed.Seconds()/f.Floor.Elapsed.Seconds())
	table("Run", "Flags", "Time", "Creation", "Specs", "Removal", "Cores busy", "claimcheck", "One cluster")
	for _, m := range []Measure{f.Baseline, f.Default, f.Floor, f.Everything} {
		row(m.Name, strings.Join(m.Flags, " "), seconds(m.Elapsed.Seconds()), m.phase(results.Creation), m.phase(results.Specs), m.phase(results.Removal),
			fmt.Sprintf("%.0f%%", 100*m.Usage.Busy), mib(m.Usage.Processes), mib(m.Usage.Cluster))
	}
	table("Slowest in the baseline", "Baseline", "Default", "Its longest step in the baseline")
	slowest := slowestFirst(f.Baseline.Run)
	for _, spec := range slowest[:min(len(slowest), specsShown)] {
		var longest results.Step
		for _, step := range spec.Steps {
			if step.Seconds > longest.Seconds {
				longest = step
			}
		}
		row(spec.ID, seconds(spec.Seconds), seconds(f.Default.Run.Spec(spec.ID).Seconds), longest.Text+": "+seconds(longest.Seconds))
	}
	table("Command", "Median time")
	for _, answer := range f.Answers {
		row(answer.Command, fmt.Sprintf("%d ms", answer.Median.Milliseconds()))
	}
	return page.String()
}

// Comparison words the rows in Markdown.
func Comparison(commit string, rows []Row) string {
	spread := func(times []time.Duration) string {
		return fmt.Sprintf("%s (%.0f to %.0f)", seconds(median(times).Seconds()), slices.Min(times).Seconds(), slices.Max(times).Seconds())
	}
	ratio := func(a, b []time.Duration) float64 { return median(a).Seconds() / median(b).Seconds() }
	table, notes := "| Work | "+commit+" | Now | Ratio |\n|---|---|---|---|\n", ""
	for _, row := range rows {
		table += fmt.Sprintf("| %s | %s | %s | %.2f |\n", row.Title, spread(row.Earlier), spread(row.Present), ratio(row.Present, row.Earlier))
		if len(row.Floor) > 0 {
			notes += fmt.Sprintf("\n%s: %.2f times the slowest alone, which takes %s with its cluster.\n", row.Title, ratio(row.Present, row.Floor), spread(row.Floor))
		}
		if row.Memory > 0 {
			notes += fmt.Sprintf("\n%s: at most %s in claimcheck.\n", row.Title, mib(row.Memory))
		}
	}
	return table + notes
}

// phase adds up a phase of all of the run's clusters.
func (m Measure) phase(name string) string {
	var total float64
	for _, phase := range m.Run.Phases {
		if strings.HasPrefix(phase.Text, name) {
			total += phase.Seconds
		}
	}
	return seconds(total)
}

func seconds(value float64) string { return fmt.Sprintf("%.0f s", value) }

func mib(bytes int64) string { return fmt.Sprintf("%d MiB", bytes>>20) }
