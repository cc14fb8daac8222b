package results

import (
	"maps"
	"slices"
)

const lostJob = "no results were found for this version; its job was lost or never started"

// WithLostVersions adds a column of not-run for each of the minor versions that f lacks.
func WithLostVersions(f File, minors []string) File {
	present := map[string]bool{}
	planned := map[string]Spec{}
	for _, run := range f.Runs {
		present[run.Minor()] = true
		for _, spec := range run.Specs {
			planned[spec.ID] = Spec{ID: spec.ID, Description: spec.Description, Labels: spec.Labels, Outcome: NotRun, Reason: lostJob}
		}
	}
	runs := slices.Clone(f.Runs)
	for _, minor := range minors {
		if present[minor] {
			continue
		}
		present[minor] = true
		// An error and not Unavailable, because nothing may excuse a lost job.
		runs = append(runs, Run{Kubernetes: "v" + minor, Errors: []string{lostJob}, CleanedUp: true, Specs: sortedByID(planned)})
	}
	f.Runs = OldestFirst(runs)
	return f
}

func (r Run) isLost() bool {
	return r.CleanedUp && slices.Equal(r.Errors, []string{lostJob})
}

func sortedByID(specs map[string]Spec) []Spec {
	sorted := make([]Spec, 0, len(specs))
	for _, id := range slices.Sorted(maps.Keys(specs)) {
		sorted = append(sorted, specs[id])
	}
	return sorted
}
