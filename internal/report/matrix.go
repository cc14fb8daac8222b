package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/internal/results"
)

// matrix is the results arranged as specs by versions. Every format renders it.
type matrix struct {
	results.Judgement
	Columns  []*column
	Subjects []subject
	// Rows are those of all subjects.
	Rows []*row
}

type column struct {
	results.Run
	Index  int
	Counts results.Counts
	// Title is the minor version, or the exact one if the minor would be ambiguous.
	Title string
}

type subject struct {
	Name string
	Rows []*row
}

type row struct {
	ID          string
	Description string
	Labels      []string
	// Feature has no name unless the spec follows one.
	Feature results.Feature
	// Cells has one entry for each column.
	Cells []cell
}

type cell struct {
	Column *column
	// Spec is nil if the column's run does not have this spec.
	*results.Spec
	Row *row
	// Variant is equal for two cells of a row with the same mark and observation. It is 0 for one that cannot be compared.
	Variant int
	// Before is the nearest older cell that was executed, if this one was too and saw something else.
	Before *cell
}

func newMatrix(f results.File) *matrix {
	m := &matrix{Judgement: results.Judge(f, false), Columns: newColumns(f.Runs)}

	rows := map[string]*row{}
	for _, col := range m.Columns {
		for i := range col.Specs {
			spec := &col.Specs[i]
			r := rows[spec.ID]
			if r == nil {
				r = &row{ID: spec.ID, Cells: make([]cell, len(m.Columns))}
				rows[spec.ID] = r
			}
			r.Cells[col.Index].Spec = spec
			r.Description = cmp.Or(spec.Description, r.Description)
			if len(spec.Labels) > 0 {
				r.Labels = spec.Labels
			}
			if feature, ok := col.Feature(spec.Feature); ok {
				r.Feature = feature
			}
		}
	}

	subjects := map[string][]*row{}
	for _, id := range slices.Sorted(maps.Keys(rows)) {
		r := rows[id]
		for _, col := range m.Columns {
			r.Cells[col.Index].Column, r.Cells[col.Index].Row = col, r
		}
		r.markChanges()
		name := results.Spec{ID: id}.Subject()
		subjects[name] = append(subjects[name], r)
	}
	for _, name := range slices.Sorted(maps.Keys(subjects)) {
		m.Subjects = append(m.Subjects, subject{Name: name, Rows: subjects[name]})
		m.Rows = append(m.Rows, subjects[name]...)
	}
	return m
}

func newColumns(runs []results.Run) []*column {
	runsOfMinor := map[string]int{}
	for _, run := range runs {
		runsOfMinor[run.Minor()]++
	}
	var columns []*column
	for i, run := range results.OldestFirst(runs) {
		run.Kubernetes = cmp.Or(run.Kubernetes, "unknown")
		run.Specs = slices.SortedFunc(slices.Values(run.Specs), func(a, b results.Spec) int { return cmp.Compare(a.ID, b.ID) })
		title := run.Minor()
		if runsOfMinor[title] > 1 {
			title = strings.TrimPrefix(run.Kubernetes, "v")
		}
		columns = append(columns, &column{Run: run, Index: i, Counts: results.Count(run), Title: title})
	}
	return columns
}

func (r *row) markChanges() {
	type variant struct {
		mark     results.Mark
		observed string
	}
	numbers := map[variant]int{}
	var last *cell
	for i := range r.Cells {
		c := &r.Cells[i]
		if c.Spec == nil || !c.Outcome.DescribesVersion() || c.Column.NotRun() {
			continue
		}
		seen := variant{c.Mark(), c.Observed}
		if numbers[seen] == 0 {
			numbers[seen] = len(numbers) + 1
		}
		c.Variant = numbers[seen]
		// A failure has its own mark, and says nothing sure about how the version behaves.
		if !c.Outcome.Executed() || c.Outcome == results.Failed || c.Outcome == results.Accepted {
			continue
		}
		if last != nil && last.Variant != c.Variant {
			c.Before = last
		}
		last = c
	}
}

func (m *matrix) cells(wanted func(cell) bool) []cell {
	var found []cell
	for _, r := range m.Rows {
		for _, c := range r.Cells {
			if c.Spec != nil && wanted(c) {
				found = append(found, c)
			}
		}
	}
	return found
}

// Scope says in a line what was tested.
func (m *matrix) Scope() string {
	if len(m.Columns) == 0 {
		return "No runs"
	}
	ran := 0
	var drivers []string
	for _, col := range m.Columns {
		if !col.NotRun() {
			ran++
		}
		if col.Driver != "" {
			drivers = append(drivers, results.Brief(col.Driver))
		}
	}
	first, last := m.Columns[0], m.Columns[len(m.Columns)-1]
	versions := "Kubernetes " + results.Brief(first.Kubernetes)
	if len(m.Columns) > 1 {
		count := fmt.Sprint(ran)
		if ran < len(m.Columns) {
			count = fmt.Sprintf("%d of %d", ran, len(m.Columns))
		}
		versions = fmt.Sprintf("%s Kubernetes versions from %s to %s", count, results.Brief(first.Title), results.Brief(last.Title))
	}
	scope := results.Plural(len(m.Rows), "spec") + " on " + versions
	slices.Sort(drivers)
	if drivers = slices.Compact(drivers); len(drivers) == 1 {
		scope += ", with the driver " + drivers[0]
	}
	return scope
}

// NotRun reports whether the version was planned but no spec was executed on it.
func (c *column) NotRun() bool {
	return c.Counts.Executed() == 0 && (c.Unavailable != "" || len(c.Errors) > 0 || c.Counts[results.NotRun] > 0)
}

// WhyNotRun explains NotRun.
func (c *column) WhyNotRun() string {
	if why := cmp.Or(c.Unavailable, strings.Join(c.Errors, "\n")); why != "" {
		return why
	}
	for _, spec := range c.Specs {
		if spec.Outcome == results.NotRun && spec.Reason != "" {
			return spec.Reason
		}
	}
	return unexplainedNotRun
}

const unexplainedNotRun = "the run ended before there was a result"

// why gives the reason for a spec's outcome. A not-run spec may leave that to its run.
func (c *column) why(spec *results.Spec) string {
	if spec.Outcome != results.NotRun {
		return spec.Reason
	}
	return cmp.Or(spec.Reason, c.Unavailable, strings.Join(c.Errors, "\n"), unexplainedNotRun)
}

// Why gives the reason for the cell's outcome.
func (c cell) Why() string {
	return c.Column.why(c.Spec)
}

// Name is the ID without its subject.
func (r *row) Name() string {
	if _, name, ok := strings.Cut(r.ID, "/"); ok {
		return name
	}
	return r.ID
}
