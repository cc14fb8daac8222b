package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/internal/results"
)

// feature is one that only some versions have, with what its specs saw on each.
type feature struct {
	results.Feature
	Specs []*row
	Cells []featureCell
}

type featureCell struct {
	Column *column
	// Seen is empty if none of the feature's specs was executed on the version.
	Seen     results.Mark
	Expected results.Mark
}

// sightings are the marks that can stand for a feature on a version, the weightiest first.
var sightings = []results.Mark{failed, accepted, knownIssue, present, gated, absent}

// Features lists those of which something was seen: what versions bring, the latest first, then what they take away, then known issues.
func (m *matrix) Features() (features []feature) {
	for _, followers := range groupBy(m.Rows, func(r *row) string { return r.Feature.Name }) {
		f := feature{Feature: followers.Items[0].Feature, Specs: followers.Items}
		for _, col := range m.Columns {
			f.Cells = append(f.Cells, featureCell{Column: col, Seen: weightiest(f.Specs, col), Expected: results.Mark(f.Expected(col.Minor()))})
		}
		if f.Name != "" && slices.ContainsFunc(f.Cells, func(c featureCell) bool { return c.Seen != "" }) {
			features = append(features, f)
		}
	}
	slices.SortFunc(features, func(a, b feature) int {
		return cmp.Or(laterFirst(a.Since, b.Since), laterFirst(a.Until, b.Until), len(b.Specs)-len(a.Specs), cmp.Compare(a.Name, b.Name))
	})
	return features
}

func laterFirst(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(b, a)) }

func weightiest(rows []*row, col *column) results.Mark {
	for _, mark := range sightings {
		if slices.ContainsFunc(rows, func(r *row) bool { c := r.Cells[col.Index]; return c.Spec != nil && c.Mark() == mark }) {
			return mark
		}
	}
	return ""
}

// bounds says in a few words where the version table has the feature.
func bounds(f results.Feature) string {
	switch {
	case f.Issue != "":
		return "except for a known issue " + f.Affects
	case f.Since != "" && f.Until != "":
		return "from " + f.Since + " to " + f.Until
	case f.Since != "":
		return "from " + f.Since
	case f.Until != "":
		return "up to " + f.Until
	}
	return "on every version"
}

// expectation is bounds with the gate.
func expectation(f results.Feature) string {
	if f.GatedSince == "" {
		return bounds(f)
	}
	return bounds(f) + ", and behind the gate " + f.Gate + " from " + f.GatedSince
}

// Sighting says what was seen on which versions, and names a boundary that is only expected.
func (f feature) Sighting() string {
	var parts []string
	seen := filter(f.Cells, func(c featureCell) bool { return c.Seen != "" })
	for _, same := range groupBy(seen, func(c featureCell) results.Mark { return c.Seen }) {
		var columns []*column
		for _, c := range same.Items {
			columns = append(columns, c.Column)
		}
		parts = append(parts, same.Key.Symbol()+" "+same.Key.Words()+" on "+span(columns))
	}
	for _, boundary := range slices.Compact([]string{f.Since, f.Until}) {
		if boundary != "" && len(f.Cells) > 1 && !slices.ContainsFunc(seen, func(c featureCell) bool { return c.Column.Minor() == boundary }) {
			parts = append(parts, "not tested on "+boundary+" itself")
		}
	}
	return strings.Join(parts, "; ")
}

// Between keeps a change from being dated to the first version that happened to be tested. It is empty if there is no doubt.
func (c cell) Between() string {
	if c.Before == nil || c.Before.Column.Minor() == c.Column.Minor() || follows(c.Before.Column.Minor(), c.Column.Minor()) {
		return ""
	}
	text := "The versions in between were not tested."
	if f := c.Row.Feature; f.Name != "" {
		text += " Expected: " + expectation(f) + "."
	}
	return text
}
