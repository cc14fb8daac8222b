package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/claimcheck/claimcheck/internal/report/markdown"
	"github.com/claimcheck/claimcheck/internal/results"
)

const (
	// summaryLimit keeps the summary within the 125,000 characters of a GitHub release's notes, and so far
	// within the 1 MiB of a job summary. sectionLimit keeps one section from taking all of that.
	summaryLimit, sectionLimit = 120_000, 25_000
	// widestGrid is the most versions that a Markdown table shows legibly.
	widestGrid = 24
)

func renderSummary(w io.Writer, m *matrix) error {
	var b strings.Builder
	fmt.Fprintf(&b, "## claimcheck: %s\n\n**%s.** %s.", m.Verdict, m.specTally(), markdown.Text(m.Scope()))
	if len(m.Columns) > 1 {
		b.WriteString(" A spec counts once under each result that it had on a version that ran.")
	}
	b.WriteString(prefixed(" ", m.passNote()) + "\n")
	writeSection(&b, "", findingLines(m))
	writeSection(&b, "### Failures\n\n", failureLines(m))
	writeSection(&b, "### Not tested\n\n", untestedLines(m))
	writeSection(&b, "### Features by version\n\n| Feature | Expected | Seen |\n|---|---|---|\n", featureLines(m))
	writeSection(&b, "", scorecardLines(m))
	writeSection(&b, "### Versions\n\n| Kubernetes | Results | Runtime |\n|---|---|---|\n", versionLines(m))
	writeSection(&b, "### Behaviour that changes between versions\n\n", changeLines(m))
	writeSection(&b, "### Remarks\n\n", remarkLines(m))
	writeGrid(&b, m)
	_, err := io.WriteString(w, b.String())
	return err
}

// writeSection writes as many of the lines as fit, and nothing if there are none.
func writeSection(b *strings.Builder, head string, lines []string) {
	if len(lines) == 0 {
		return
	}
	end := min(b.Len()+sectionLimit, summaryLimit)
	if b.Len() < summaryLimit {
		b.WriteString("\n" + head)
	}
	for i, line := range lines {
		if b.Len()+len(line) > end {
			fmt.Fprintf(b, "\nThe other %d are in `%s`.\n", len(lines)-i, PageName)
			return
		}
		b.WriteString(line + "\n")
	}
}

func findingLines(m *matrix) []string {
	var lines []string
	for _, text := range m.Findings() {
		lines = append(lines, "- "+markdown.Text(text))
	}
	return lines
}

func failureLines(m *matrix) []string {
	var lines []string
	for _, f := range m.Failures() {
		for _, c := range f.Cells {
			line := fmt.Sprintf("- %s on %s: %s", markdown.Code(c.ID), markdown.Brief(c.Column.Kubernetes), markdown.Brief(c.Reason))
			if step := c.failedStep(); step >= 0 {
				line += "\n  - While " + markdown.Brief(c.Steps[step].Text)
			}
			if c.Rerun != "" {
				line += "\n  - Rerun: " + markdown.Code(c.Rerun)
			}
			lines = append(lines, line)
		}
		if len(f.Stopped) > 0 {
			lines = append(lines, "  - The same error stops "+specList(f.Stopped))
		}
	}
	return lines
}

func specList(specs []sighted) string {
	var names []string
	for _, spec := range specs {
		names = append(names, markdown.Code(spec.Cell.ID)+prefixed(" on ", markdown.Brief(spec.Versions)))
	}
	return strings.Join(names, "; ")
}

func untestedLines(m *matrix) []string {
	var lines []string
	for _, idle := range m.Idle() {
		lines = append(lines, fmt.Sprintf("- Kubernetes %s, not run: %s", markdown.Brief(idle.Versions), markdown.Brief(idle.Why)))
	}
	for _, g := range m.Untested() {
		for _, reason := range g.Reasons {
			specs := specList(reason.Specs)
			// Whoever chose a few specs needs no list of all the others.
			if g.Mark == skipped && len(reason.Specs) > 10 {
				specs = results.Plural(len(reason.Specs), "spec")
			}
			if g.Mark != present {
				lines = append(lines, fmt.Sprintf("- %s, %s: %s", specs, g.Words, markdown.Text(strings.ReplaceAll(reason.Why, "\n", "; "))))
			}
		}
	}
	return lines
}

func featureLines(m *matrix) []string {
	var lines []string
	for _, f := range m.Features() {
		expected := markdown.Text(expectation(f.Feature))
		if link := address(f.Issue); link != "" {
			expected = "[" + expected + "](" + link + ")"
		}
		lines = append(lines, markdown.Row(markdown.Brief(f.Title), expected, markdown.Text(f.Sighting())))
	}
	return lines
}

func scorecardLines(m *matrix) []string {
	var lines []string
	for _, card := range m.Scorecards() {
		lines = append(lines, "### Scorecard of "+markdown.Brief(card.Driver)+"\n", card.Coverage()+"\n")
		for _, f := range card.Identity() {
			lines = append(lines, "- "+f.Name+": "+markdown.Text(f.Value))
		}
		lines = append(lines, "\n| Feature | Claim | Tested by | Result |\n|---|---|---|---|")
		for _, s := range card.Scores {
			lines = append(lines, markdown.Row(markdown.Brief(s.Key), markdown.Brief(s.Claim), s.TestedBy(), s.Mark.Symbol()+" "+s.Result))
		}
		lines = append(lines, "")
		for _, f := range card.Facts {
			lines = append(lines, "- "+markdown.Brief(f.Name)+": "+markdown.Brief(f.Value)+prefixed(", on ", markdown.Brief(f.Versions))+prefixed("; ", f.Rest()))
		}
		for _, line := range card.Chart.Lines {
			lines = append(lines, fmt.Sprintf("- %s: the median of %d is %s, and the slowest took %s", line.Name, line.Count, line.Median, line.Slowest))
		}
	}
	return lines
}

// remarkLines qualify the passes, and name the known issues and the accepted failures.
func remarkLines(m *matrix) []string {
	var lines []string
	remarked := m.cells(func(c cell) bool { return c.Reason != "" && c.Outcome.Executed() && c.Outcome != results.Failed })
	for _, same := range groupBy(remarked, func(c cell) string {
		if link := address(c.Reason); link != "" {
			return fmt.Sprintf("%s: <%s>", c.Outcome, link)
		}
		return fmt.Sprintf("%s: %s", c.Outcome, markdown.Brief(c.Reason))
	}) {
		lines = append(lines, "- "+specList(m.bySpec(same.Items))+", "+same.Key)
	}
	return lines
}

func versionLines(m *matrix) []string {
	var lines []string
	for _, col := range m.Columns {
		outcome := col.Counts.String()
		if col.NotRun() {
			outcome = "**Not run:** " + markdown.Brief(col.WhyNotRun())
		}
		lines = append(lines, markdown.Row(markdown.Brief(col.Kubernetes), outcome, markdown.Brief(col.Environment.Runtime)))
	}
	return lines
}

func changeLines(m *matrix) []string {
	var lines []string
	for _, c := range m.cells(func(c cell) bool { return c.Before != nil }) {
		line := fmt.Sprintf("- %s\n  - On %s: %s\n  - On %s: %s", markdown.Code(c.ID), markdown.Brief(c.Before.Column.Title), seen(*c.Before), markdown.Brief(c.Column.Title), seen(c))
		lines = append(lines, line+prefixed("\n  - ", markdown.Text(c.Between())))
	}
	return lines
}

func seen(c cell) string {
	return c.Mark().Symbol() + " " + c.Mark().Words() + prefixed(": ", markdown.Brief(c.Observed))
}

func writeGrid(b *strings.Builder, m *matrix) {
	if len(m.Columns) > widestGrid {
		fmt.Fprintf(b, "\nEvery spec on every version is in `%s`.\n", PageName)
		return
	}
	var key []string
	for _, entry := range m.Legend() {
		key = append(key, entry.Mark.Symbol()+" "+string(entry.Mark))
	}
	titles := []string{"Spec"}
	for _, col := range m.Columns {
		titles = append(titles, markdown.Brief(col.Title))
	}
	var lines []string
	for _, r := range m.Rows {
		cells := []string{markdown.Brief(r.ID)}
		for _, c := range r.Cells {
			if c.Spec == nil {
				cells = append(cells, "")
			} else {
				cells = append(cells, c.Mark().Symbol())
			}
		}
		lines = append(lines, markdown.Row(cells...))
	}
	writeSection(b, fmt.Sprintf("### Specs\n\n%s\n\n%s\n|---|%s\n",
		strings.Join(key, " · "), markdown.Row(titles...), strings.Repeat(":-:|", len(m.Columns))), lines)
}
