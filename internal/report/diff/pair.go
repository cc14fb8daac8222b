package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/internal/results"
)

// pair decides which runs to compare.
func pair(old, updated Side) (Diff, error) {
	before, err := old.runs(updated.Version)
	if err != nil {
		return nil, err
	}
	after, err := updated.runs(old.Version)
	if err != nil {
		return nil, err
	}
	if len(before) == 1 && len(after) == 1 {
		return Diff{{Old: &before[0], New: &after[0]}}, nil
	}

	var d Diff
	paired := map[*results.Run]bool{}
	for i := range before {
		partner := partnerOf(before[i], after)
		d = append(d, Comparison{Old: &before[i], New: partner})
		if partner != nil {
			paired[partner] = true
		}
	}
	if len(paired) == 0 {
		return nil, fmt.Errorf("nothing to compare: %s has %s, and %s has %s; choose two with --from and --to",
			old.Path, versionList(before), updated.Path, versionList(after))
	}
	for i := range after {
		if !paired[&after[i]] {
			d = append(d, Comparison{Old: partnerOf(after[i], before), New: &after[i]})
		}
	}
	return d, nil
}

// partnerOf finds the candidate of the same exact version, or else the newest of the same minor.
func partnerOf(run results.Run, candidates []results.Run) *results.Run {
	var partner *results.Run
	minor := run.Minor()
	for i := range candidates {
		if candidates[i].Kubernetes == run.Kubernetes {
			return &candidates[i]
		}
		if candidates[i].Minor() == minor {
			partner = &candidates[i]
		}
	}
	return partner
}

// runs returns the side's runs, oldest first. A side with several follows the other side's choice of version.
func (s Side) runs(otherVersion string) ([]results.Run, error) {
	merged, err := results.Merge(s.Source)
	if err != nil {
		return nil, err
	}
	runs := merged.Runs
	if len(runs) == 0 {
		return nil, fmt.Errorf("nothing to compare: %s has no runs", s.Path)
	}
	if s.Version == "" && (otherVersion == "" || len(runs) == 1) {
		return runs, nil
	}

	wanted := cmp.Or(s.Version, results.Run{Kubernetes: otherVersion}.Minor())
	chosen := slices.DeleteFunc(slices.Clone(runs), func(r results.Run) bool { return !r.Is(wanted) })
	switch len(chosen) {
	case 0:
		return nil, fmt.Errorf("%s has no run of Kubernetes %q; with --from and --to, choose among %s", s.Path, wanted, versionList(runs))
	case 1:
		return chosen, nil
	default:
		return nil, fmt.Errorf("%s has several runs of Kubernetes %q; with --from and --to, choose among %s", s.Path, wanted, versionList(chosen))
	}
}

func versionList(runs []results.Run) string {
	var names []string
	for _, run := range runs {
		names = append(names, results.Brief(run.Kubernetes))
	}
	return strings.Join(names, ", ")
}
