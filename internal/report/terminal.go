package report

import (
	"slices"

	"github.com/claimcheck/claimcheck/internal/results"
)

// Overview is what a terminal shows under the verdict, so that its count of passes does not mislead: the features that are not
// present everywhere. The lines are safe to print.
func Overview(f results.File) (lines []string) {
	m := newMatrix(f)
	if len(m.Columns) > 1 {
		lines = append(lines, "That counts each spec once for each version. By spec: "+m.specTally()+".")
	}
	if note := m.passNote(); note != "" {
		lines = append(lines, note)
	}
	for _, f := range m.Features() {
		if slices.ContainsFunc(f.Specs, func(r *row) bool { return slices.ContainsFunc(r.Cells, surprises) }) {
			lines = append(lines, results.Printable(f.Title+": "+f.Sighting()+" (expected "+bounds(f.Feature)+")"))
		}
	}
	return lines
}

// surprises leaves out, for a user's driver, what has nothing to do with it.
func surprises(c cell) bool {
	return c.Spec != nil && slices.Contains([]results.Mark{absent, gated, knownIssue}, c.Mark()) && (c.UsedDriver || !c.Column.UsersDriver)
}
