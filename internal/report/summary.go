package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/internal/results"
)

const (
	// sectionLimit keeps the six sections within the 125,000 characters of a
	// GitHub release's notes, and so far within the 1 MiB of a job summary.
	sectionLimit = 20_000
	// widestGrid is the most versions that a Markdown table shows legibly.
	widestGrid = 24
)

func renderSummary(w io.Writer, m *matrix) error {
	var b strings.Builder
	fmt.Fprintf(&b, "## claimcheck: %s\n\n**%s.** %s.\n", m.Verdict, m.Tally(), escapeMarkdown(m.Scope()))
	writeSection(&b, "", findingLines(m))
	writeSection(&b, "### Failures\n\n", failureLines(m))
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
	end := b.Len() + sectionLimit
	b.WriteString("\n" + head)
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
		lines = append(lines, "- "+escapeMarkdown(text))
	}
	return lines
}

func failureLines(m *matrix) []string {
	var lines []string
	for _, c := range m.Failures() {
		line := fmt.Sprintf("- %s on %s: %s", code(c.ID), prose(c.Column.Kubernetes), prose(c.Reason))
		if c.Rerun != "" {
			line += "\n  - Rerun: " + code(c.Rerun)
		}
		lines = append(lines, line)
	}
	return lines
}

// remarkLines qualify the passes, and say what would enable each unsupported spec. Versions that say the same share a line.
func remarkLines(m *matrix) []string {
	var texts []string
	versions := map[string][]string{}
	for _, c := range m.cells(func(c cell) bool {
		return c.Reason != "" && slices.Contains([]results.Outcome{results.Passed, results.Accepted, results.KnownIssue, results.Unsupported}, c.Outcome)
	}) {
		text := fmt.Sprintf("- %s, %s: %s", code(c.ID), c.Outcome, prose(c.Reason))
		if versions[text] == nil {
			texts = append(texts, text)
		}
		versions[text] = append(versions[text], prose(c.Column.Title))
	}
	for i, text := range texts {
		texts[i] += " (on " + strings.Join(versions[text], ", ") + ")"
	}
	return texts
}

func versionLines(m *matrix) []string {
	var lines []string
	for _, col := range m.Columns {
		outcome := col.Counts.String()
		if col.NotRun() {
			outcome = "**Not run:** " + prose(col.WhyNotRun())
		}
		lines = append(lines, tableRow(prose(col.Kubernetes), outcome, prose(col.Environment.Runtime)))
	}
	return lines
}

func changeLines(m *matrix) []string {
	var lines []string
	for _, c := range m.cells(func(c cell) bool { return c.Before != nil }) {
		lines = append(lines, fmt.Sprintf("- %s\n  - On %s: %s\n  - On %s: %s", code(c.ID),
			prose(c.Before.Column.Title), seen(*c.Before), prose(c.Column.Title), seen(c)))
	}
	return lines
}

func seen(c cell) string {
	switch {
	case c.Observed == "":
		return string(c.Outcome)
	case c.Outcome == results.Passed:
		return prose(c.Observed)
	default:
		return fmt.Sprintf("%s (%s)", prose(c.Observed), c.Outcome)
	}
}

func writeGrid(b *strings.Builder, m *matrix) {
	if len(m.Columns) > widestGrid {
		fmt.Fprintf(b, "\nEvery spec on every version is in `%s`.\n", PageName)
		return
	}
	var key []string
	for _, entry := range m.Legend() {
		key = append(key, entry.Symbol+" "+string(entry.Outcome))
	}
	titles := []string{"Spec"}
	for _, col := range m.Columns {
		titles = append(titles, prose(col.Title))
	}
	var lines []string
	for _, r := range m.Rows() {
		cells := []string{prose(r.ID)}
		for _, c := range r.Cells {
			if c.Spec == nil {
				cells = append(cells, "")
			} else {
				cells = append(cells, symbol(c.Outcome))
			}
		}
		lines = append(lines, tableRow(cells...))
	}
	writeSection(b, fmt.Sprintf("### Specs\n\n%s\n\n%s\n|---|%s\n",
		strings.Join(key, " · "), tableRow(titles...), strings.Repeat(":-:|", len(m.Columns))), lines)
}

func tableRow(cells ...string) string {
	return "| " + strings.Join(cells, " | ") + " |"
}
