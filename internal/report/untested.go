package report

import (
	"strings"

	"github.com/claimcheck/claimcheck/internal/results"
)

// idleVersions are those that were planned, and did not run for one reason.
type idleVersions struct {
	Versions, Why string
	Count         int
}

// Idle lists the versions on which nothing was executed.
func (m *matrix) Idle() (idle []idleVersions) {
	// Reasons that differ only in naming their own version are one.
	for _, same := range groupBy(filter(m.Columns, (*column).NotRun), func(c *column) string {
		return strings.ReplaceAll(c.WhyNotRun(), "Kubernetes "+c.Minor(), "that version")
	}) {
		idle = append(idle, idleVersions{Versions: span(same.Items), Why: same.Key, Count: len(same.Items)})
	}
	return idle
}

// gap is the specs with one outcome that leaves something untested, by their reason.
type gap struct {
	legendEntry
	Words   string
	Reasons []gapReason
}

type gapReason struct {
	Why   string
	Specs []sighted
}

// sighted is a spec's results on the versions that have something in common.
type sighted struct {
	// Cell is the newest.
	Cell cell
	// Versions is empty if they are all that ran.
	Versions string
}

// bySpec gathers cells that come row by row.
func (m *matrix) bySpec(cells []cell) (specs []sighted) {
	ran := len(m.ran())
	for _, same := range groupBy(cells, func(c cell) string { return c.ID }) {
		spec := sighted{Cell: same.Items[len(same.Items)-1]}
		if len(same.Items) < ran {
			spec.Versions = span(columnsOf(same.Items))
		}
		specs = append(specs, spec)
	}
	return specs
}

func (m *matrix) ran() []*column {
	return filter(m.Columns, func(c *column) bool { return !c.NotRun() })
}

// Untested says what was left out on the versions that ran. It ends with the passes that carry a remark, as for a part that could not be checked.
func (m *matrix) Untested() (gaps []gap) {
	add := func(entry legendEntry, words string, wanted func(cell) bool) {
		g := gap{legendEntry: entry, Words: words}
		for _, same := range groupBy(m.cells(func(c cell) bool { return !c.Column.NotRun() && wanted(c) }), cell.Why) {
			g.Reasons = append(g.Reasons, gapReason{Why: same.Key, Specs: m.bySpec(same.Items)})
		}
		if g.Specs = m.count(wanted); g.Specs > 0 {
			gaps = append(gaps, g)
		}
	}
	for _, mark := range []results.Mark{notRun, unsupported, skipped, notCovered} {
		add(entryOf(mark), mark.Words(), func(c cell) bool { return c.Mark() == mark })
	}
	add(legendEntry{Mark: present, Meaning: "A remark may name a part that could not be checked."}, "passed with a remark",
		func(c cell) bool { return c.Outcome == results.Passed && c.Reason != "" })
	return gaps
}
