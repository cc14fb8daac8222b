package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/results"
)

// scorecard is what the results say of one driver.
type scorecard struct {
	Driver, Version, Sidecars, Kubernetes string
	Scores                                []score
	// Used and Apart count the executed specs that asked the driver for a volume, and those that did not.
	Used, Apart int
	// Unrecorded says that the results are too old to tell the two apart, or what was claimed.
	Unrecorded bool
	Facts      []recordedFact
	Chart      chart
}

// score is one capability's line.
type score struct {
	Key, Means, Claim string
	// Tested is how many of its Specs were executed with the driver.
	Tested, Specs int
	Mark          results.Mark
	Result, Why   string
	Failures      []sighted
}

type recordedFact struct {
	results.Fact
	sighted
	// Others is the number of values that are left to each version's own details.
	Others int
}

// mostValues is how many values of one fact a scorecard lists. A measurement has another on each version.
const mostValues = 3

var claimWords = map[results.Claim]string{
	results.Claimed: "claimed", results.Disclaimed: "disclaimed",
	results.Detected: "not claimed; detected", results.Undetected: "not claimed", results.Tried: "not claimed; left to be tried",
}

// Scorecards has one for each driver that something ran with.
func (m *matrix) Scorecards() (cards []scorecard) {
	for _, runs := range groupBy(m.ran(), func(c *column) string { return c.Driver }) {
		if runs.Key != "" {
			cards = append(cards, m.scorecard(runs.Key, runs.Items))
		}
	}
	return cards
}

func (m *matrix) scorecard(driver string, columns []*column) scorecard {
	cells := m.cells(func(c cell) bool { return slices.Contains(columns, c.Column) })
	card := scorecard{Driver: driver, Kubernetes: span(columns), Chart: newChart(cells),
		Version:    variants(columns, (*column).driverVersion),
		Sidecars:   variants(columns, (*column).sidecars),
		Unrecorded: !slices.ContainsFunc(cells, func(c cell) bool { return c.UsedDriver || c.Column.UsersDriver || c.Column.Capabilities != nil }),
	}
	tested := func(c cell) bool { return c.Outcome.Executed() && (c.UsedDriver || card.Unrecorded) }
	card.Used = specsAmong(cells, tested)
	card.Apart = specsAmong(cells, func(c cell) bool { return c.Outcome.Executed() }) - card.Used

	if basics := filter(cells, func(c cell) bool { return tested(c) && len(c.Needs) == 0 }); !card.Unrecorded && len(basics) > 0 {
		card.Scores = append(card.Scores, m.score(score{Key: "basics", Means: "What Kubernetes promises of any driver.", Claim: "required"}, basics, tested))
	}
	for _, c := range capabilitiesOf(columns) {
		// A spec that ran with some other driver, such as a stand-in, is not this one's.
		needing := filter(cells, func(cell cell) bool {
			return slices.Contains(cell.Needs, c.Key) && (tested(cell) || !cell.Outcome.Executed())
		})
		claim := variants(columns, func(col *column) string { return claimWords[col.claim(c.Key)] })
		if len(needing) > 0 || c.Claim == results.Claimed {
			card.Scores = append(card.Scores, m.score(score{Key: c.Key, Means: c.Means, Claim: cmp.Or(claim, "not recorded")}, needing, tested))
		}
	}
	card.Facts = m.facts(cells)
	return card
}

func (m *matrix) score(s score, cells []cell, tested func(cell) bool) score {
	s.Tested, s.Specs = specsAmong(cells, tested), specsAmong(cells, func(cell) bool { return true })
	having := func(marks ...results.Mark) []cell {
		return filter(cells, func(c cell) bool { return slices.Contains(marks, c.Mark()) })
	}
	works, declined := having(present, gated), filter(cells, func(c cell) bool { return c.Declined == s.Key })
	switch s.Failures = m.bySpec(having(failed, accepted)); {
	case len(having(failed)) > 0:
		s.Mark, s.Result = failed, "fails "+results.Plural(len(s.Failures), "spec")
	case len(s.Failures) > 0:
		s.Mark, s.Result = accepted, fmt.Sprintf("fails %s, which is accepted", results.Plural(len(s.Failures), "spec"))
	case len(declined) > 0:
		s.Mark, s.Result, s.Why = unsupported, "declined by the driver", declined[0].Reason
	case len(works) > 0 && !slices.ContainsFunc(works, func(c cell) bool { return c.Reason == "" }):
		s.Mark, s.Result, s.Why = present, "passes, with a remark", commonest(works).Reason
	case len(works) > 0:
		s.Mark, s.Result = present, "works"
		if rest := having(unsupported, notRun); len(rest) > 0 {
			s.Why = "Not all was tested: " + commonest(rest).Why()
		}
	case s.Tested > 0:
		s.Mark, s.Result = absent, "not shown to work, since this Kubernetes lacks it"
	case len(cells) == 0:
		s.Mark, s.Result, s.Why = notCovered, "not tested", "no spec tests it"
	default:
		s.Mark, s.Result, s.Why = commonest(cells).Mark(), "not tested", commonest(cells).Why()
	}
	return s
}

// commonest is a cell with the reason that most of them give.
func commonest(cells []cell) cell {
	return slices.MaxFunc(groupBy(cells, cell.Why), func(a, b group[string, cell]) int { return len(a.Items) - len(b.Items) }).Items[0]
}

// capabilitiesOf falls back on today's for results that list none.
func capabilitiesOf(columns []*column) (all []results.Capability) {
	for _, col := range columns {
		all = append(all, col.Capabilities...)
	}
	if all == nil {
		for _, row := range capability.Claimable() {
			all = append(all, results.Capability{Key: string(row.Key), Means: row.Means})
		}
	}
	slices.SortStableFunc(all, func(a, b results.Capability) int { return cmp.Compare(a.Key, b.Key) })
	return slices.CompactFunc(all, func(a, b results.Capability) bool { return a.Key == b.Key })
}

func (c *column) claim(key string) results.Claim {
	for _, capability := range c.Capabilities {
		if capability.Key == key {
			return capability.Claim
		}
	}
	return ""
}

// driverVersion is claimcheck's own for the reference driver, which is a part of it and alone names its filesystem.
func (c *column) driverVersion() string {
	if c.Environment.DriverVersion == "" && c.Environment.Filesystem != "" {
		return "that of claimcheck " + c.Claimcheck
	}
	return c.Environment.DriverVersion
}

func (m *matrix) facts(cells []cell) (facts []recordedFact) {
	type sighting struct {
		results.Fact
		cell
	}
	var all []sighting
	for _, c := range cells {
		for _, fact := range c.Facts {
			all = append(all, sighting{fact, c})
		}
	}
	for _, named := range groupBy(all, func(s sighting) string { return s.Name }) {
		values, others := groupBy(named.Items, func(s sighting) results.Fact { return s.Fact }), 0
		if len(values) > mostValues {
			newest := named.Items[len(named.Items)-1].Fact
			others = len(values) - 1
			values = filter(values, func(same group[results.Fact, sighting]) bool { return same.Key == newest })
		}
		for _, same := range values {
			var seenIn []cell
			for _, s := range same.Items {
				seenIn = append(seenIn, s.cell)
			}
			facts = append(facts, recordedFact{same.Key, m.bySpec(seenIn)[0], others})
		}
	}
	return facts
}

// Rest says where the values are that the scorecard leaves out.
func (f recordedFact) Rest() string {
	if f.Others == 0 {
		return ""
	}
	return fmt.Sprintf("%d other values are in the spec's details", f.Others)
}

// variants is the value that the columns share, or each of theirs with its versions.
func variants(columns []*column, value func(*column) string) string {
	groups := groupBy(filter(columns, func(c *column) bool { return value(c) != "" }), value)
	if len(groups) == 1 {
		return groups[0].Key
	}
	var parts []string
	for _, same := range groups {
		parts = append(parts, same.Key+" (on "+span(same.Items)+")")
	}
	return strings.Join(parts, "; ")
}

func specsAmong(cells []cell, wanted func(cell) bool) int {
	return len(groupBy(filter(cells, wanted), func(c cell) string { return c.ID }))
}

// Coverage says how much of the verdict is about the driver.
func (s scorecard) Coverage() string {
	if s.Unrecorded {
		return "These results do not record what the driver claimed, or which specs used it."
	}
	return fmt.Sprintf("%s used the driver. Counted apart: %d that did not, and say nothing about it.", results.Plural(s.Used, "spec"), s.Apart)
}

// Identity says what exactly was tested.
func (s scorecard) Identity() []fact {
	return []fact{{"Version", cmp.Or(s.Version, "not recorded")}, {"Sidecars", cmp.Or(s.Sidecars, "none recorded")}, {"Kubernetes", s.Kubernetes}}
}

// TestedBy counts the specs.
func (s score) TestedBy() string {
	if s.Tested == s.Specs {
		return results.Plural(s.Specs, "spec")
	}
	return fmt.Sprintf("%d of %s", s.Tested, results.Plural(s.Specs, "spec"))
}
