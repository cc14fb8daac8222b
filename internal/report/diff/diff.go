// Package diff says what changed between two sets of results.
package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/internal/results"
)

// Kind is what a difference means to someone who is about to upgrade.
type Kind string

// The kinds.
const (
	Regression      Kind = "regression"
	Fix             Kind = "fix"
	BehaviourChange Kind = "behaviour-change"
	// CoverageChange is a change in what was tested that loses no pass.
	CoverageChange Kind = "coverage-change"
	// StillFailing is no difference, but "no regressions" would mislead without it.
	StillFailing Kind = "still-failing"
	unchanged    Kind = ""
)

// kinds is the order in which they are printed.
var kinds = []Kind{Regression, BehaviourChange, Fix, CoverageChange, StillFailing}

// Diff has a comparison for each version.
type Diff []Comparison

// Comparison holds the differences between two runs. One run is nil if only one side has the version.
type Comparison struct {
	Old, New    *results.Run
	Differences []Difference
}

// Difference is a spec's two results. The outcome of an absent one is Missing.
type Difference struct {
	Kind     Kind
	ID       string
	Old, New results.Spec
}

// Missing stands for the outcome of a spec that a run does not have.
const Missing results.Outcome = "missing"

// Side is one of the two sets of results.
type Side struct {
	results.Source
	// Version, if set, picks one run by its minor or exact version.
	Version string
}

// Compare pairs the runs of the two sides, and finds their differences.
// It is an error if there is nothing to compare, as silence would pass for good news.
func Compare(old, updated Side) (Diff, error) {
	d, err := pair(old, updated)
	if err != nil {
		return nil, err
	}
	overlap := false
	for i := range d {
		if err := d[i].checkBothRan(); err != nil {
			return nil, err
		}
		overlap = d[i].findDifferences() || overlap
	}
	if !overlap && d.Count(Regression) == 0 {
		return nil, fmt.Errorf("nothing to compare: no spec was executed in both %s and %s; "+
			"choose versions that ran, and runs whose filters overlap", old.Path, updated.Path)
	}
	return d, nil
}

// checkBothRan refuses to compare one version with another of which nothing was seen. A version that has lost its own results is a regression.
func (c Comparison) checkBothRan() error {
	if c.Old == nil || c.New == nil || c.Old.Minor() == c.New.Minor() {
		return nil
	}
	for _, run := range []*results.Run{c.Old, c.New} {
		if why := whyNotRun(run); why != "" {
			return fmt.Errorf("nothing to compare: Kubernetes %s was not run (%s); choose versions that ran with --from and --to", results.Brief(run.Kubernetes), why)
		}
	}
	return nil
}

// whyNotRun is empty if the run says anything of its version.
func whyNotRun(run *results.Run) string {
	counts := results.Count(*run)
	if counts.Executed() > 0 || counts[results.NotApplicable] > 0 && counts[results.NotRun] == 0 {
		return ""
	}
	return results.Brief(cmp.Or(run.Unavailable, strings.Join(run.Errors, "\n"), results.NothingExecutedMessage))
}

// Gaps say why the compared runs have no verdict, or only part of one. A regression could hide in each.
func (d Diff) Gaps() (gaps []string) {
	var old, updated results.File
	for _, c := range d {
		if c.Old != nil {
			old.Runs = append(old.Runs, *c.Old)
		}
		if c.New != nil {
			updated.Runs = append(updated.Runs, *c.New)
		}
	}
	for _, gap := range results.Judge(old, false).Gaps {
		gaps = append(gaps, "in OLD, "+gap)
	}
	for _, gap := range results.Judge(updated, false).Gaps {
		gaps = append(gaps, "in NEW, "+gap)
	}
	return gaps
}

// Count is the number of differences of one kind.
func (d Diff) Count(kind Kind) int {
	n := 0
	for _, c := range d {
		n += len(c.ofKind(kind))
	}
	return n
}

func (c Comparison) ofKind(kind Kind) []Difference {
	return slices.DeleteFunc(slices.Clone(c.Differences), func(d Difference) bool { return d.Kind != kind })
}

// findDifferences reports whether any spec had results on both sides that could have differed.
func (c *Comparison) findDifferences() (overlap bool) {
	before, after := specsByID(c.Old), specsByID(c.New)
	sameMinor := c.Old != nil && c.New != nil && c.Old.Minor() == c.New.Minor()
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, id := range slices.Sorted(maps.Keys(all)) {
		d := Difference{ID: id, Old: lookUp(before, id), New: lookUp(after, id)}
		was, is := d.Old.Outcome, d.New.Outcome
		overlap = overlap || was.DescribesVersion() && is.DescribesVersion() && (was.Executed() || is.Executed())
		if d.Kind = classify(d.Old, d.New, sameMinor); d.Kind != unchanged {
			c.Differences = append(c.Differences, d)
		}
	}
	return overlap
}

func classify(old, updated results.Spec, sameMinor bool) Kind {
	was, is := old.Outcome, updated.Outcome
	switch {
	case failing(was) && failing(is):
		return StillFailing
	case was == is && was.Executed() && (old.Observed != updated.Observed || old.Mark() != updated.Mark()):
		return BehaviourChange
	case was == is:
		return unchanged
	case was == results.Passed && is == results.NotApplicable && !sameMinor:
		return BehaviourChange
	case was == results.Passed, failing(is):
		return Regression
	case was.Executed() && is == results.Passed:
		return Fix
	case was.DescribesVersion() && is.DescribesVersion():
		return BehaviourChange
	default:
		return CoverageChange
	}
}

func failing(o results.Outcome) bool { return o == results.Failed || o == results.Accepted }

func specsByID(run *results.Run) map[string]results.Spec {
	specs := map[string]results.Spec{}
	if run != nil {
		for _, spec := range run.Specs {
			specs[spec.ID] = spec
		}
	}
	return specs
}

func lookUp(specs map[string]results.Spec, id string) results.Spec {
	if spec, ok := specs[id]; ok {
		return spec
	}
	return results.Spec{ID: id, Outcome: Missing}
}
