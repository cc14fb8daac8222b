package report

import "github.com/claimcheck/claimcheck/internal/results"

// legendEntry gives an outcome a shape of its own, so that no report relies on colour.
type legendEntry struct {
	Outcome results.Outcome
	Symbol  string
	Meaning string
}

var legend = []legendEntry{
	{results.Passed, "✓", "The behaviour expected of this version was seen."},
	{results.Failed, "✗", "The behaviour expected of this version was not seen."},
	{results.Accepted, "△", "The spec failed, and the driver config accepts that."},
	{results.KnownIssue, "!", "A named upstream fault was seen, as expected."},
	{results.NotApplicable, "–", "This version has nothing to see."},
	{results.Unsupported, "∅", "The driver does not claim the feature, or the target gives no access for it."},
	{results.Skipped, "»", "A filter left the spec out."},
	{results.NotCovered, "○", "The suite cannot test this yet."},
	{results.NotRun, "?", "The spec was planned, but there is no result."},
}

func symbol(outcome results.Outcome) string {
	for _, entry := range legend {
		if entry.Outcome == outcome {
			return entry.Symbol
		}
	}
	return "?"
}

// Legend has the entries for the outcomes that occur.
func (m *matrix) Legend() []legendEntry {
	var used []legendEntry
	for _, entry := range legend {
		if m.Counts[entry.Outcome] > 0 {
			used = append(used, entry)
		}
	}
	return used
}
