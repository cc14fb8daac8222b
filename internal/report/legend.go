package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/internal/results"
)

const (
	present     = results.Mark(results.Present)
	gated       = results.Mark(results.Gated)
	absent      = results.Mark(results.Absent)
	failed      = results.Mark(results.Failed)
	accepted    = results.Mark(results.Accepted)
	knownIssue  = results.Mark(results.KnownIssue)
	unsupported = results.Mark(results.Unsupported)
	skipped     = results.Mark(results.Skipped)
	notCovered  = results.Mark(results.NotCovered)
	notRun      = results.Mark(results.NotRun)
)

type legendEntry struct {
	Mark results.Mark
	// Short goes under the symbol, where there is no room for more. The marks that need no second look have none.
	Short   string
	Meaning string
	// Specs is how many have the mark on a version that ran.
	Specs int
}

var legend = []legendEntry{
	{Mark: failed, Short: "failed", Meaning: "The behaviour expected of this version was not seen."},
	{Mark: present, Meaning: "The spec passed, and what it describes works."},
	{Mark: gated, Short: "gated", Meaning: "The spec passed with a feature gate switched on that is off by default."},
	{Mark: absent, Short: "absent", Meaning: "The spec passed by showing that this version does not do what it describes."},
	{Mark: knownIssue, Short: "issue", Meaning: "A named upstream fault was seen, as expected."},
	{Mark: accepted, Meaning: "The spec failed, and the driver config accepts that."},
	{Mark: results.Mark(results.NotApplicable), Meaning: "This version has nothing to see."},
	{Mark: unsupported, Meaning: "The driver does not claim the feature, or the target gives no access for it."},
	{Mark: skipped, Meaning: "A filter left the spec out."},
	{Mark: notCovered, Meaning: "The suite cannot test this."},
	{Mark: notRun, Meaning: "The spec was planned, but there is no result."},
}

func entryOf(mark results.Mark) legendEntry {
	return legend[max(0, slices.IndexFunc(legend, func(entry legendEntry) bool { return entry.Mark == mark }))]
}

// Legend has the entries for the marks that occur.
func (m *matrix) Legend() (used []legendEntry) {
	for _, entry := range legend {
		entry.Specs = m.count(func(c cell) bool { return c.Mark() == entry.Mark })
		if entry.Specs > 0 || len(m.cells(func(c cell) bool { return c.Mark() == entry.Mark })) > 0 {
			used = append(used, entry)
		}
	}
	return used
}

// count is the number of specs with such a result on a version that ran.
func (m *matrix) count(wanted func(cell) bool) (specs int) {
	for _, r := range m.Rows {
		if slices.ContainsFunc(r.Cells, func(c cell) bool { return c.Spec != nil && !c.Column.NotRun() && wanted(c) }) {
			specs++
		}
	}
	return specs
}

// specTally is Judgement.Tally by specs, where that counts a spec once for each version.
func (m *matrix) specTally() string {
	counts := results.Counts{}
	for _, outcome := range results.Outcomes {
		counts[outcome] = m.count(func(c cell) bool { return c.Outcome == outcome })
	}
	return counts.String()
}

// passNote keeps a count of passes from being read as a count of what works. It is empty if the two are the same.
func (m *matrix) passNote() string {
	var parts []string
	for _, mark := range []results.Mark{absent, gated} {
		if n := m.count(func(c cell) bool { return c.Mark() == mark }); n > 0 {
			parts = append(parts, fmt.Sprintf("%d found the behaviour %s %s", n, mark.Symbol(), mark.Words()))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	note := "Of the specs that passed, " + strings.Join(parts, " and ")
	if len(m.Columns) > 1 {
		return note + " on some version, as expected of it."
	}
	return note + ", as expected of this version."
}
