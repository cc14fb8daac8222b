// Package plan decides which specs run on which version, and in which clusters.
package plan

import (
	"slices"

	"github.com/claimcheck/claimcheck/internal/catalog"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// NotStarted is the reason of a planned spec until something replaces it.
const NotStarted = "the run ended before this spec had a result"

// Results lists every spec as it stands before any has run on the version.
func Results(all, selected []catalog.Spec, v versions.Version) []results.Spec {
	var planned []results.Spec
	for _, spec := range all {
		result := results.Spec{ID: spec.ID, Description: spec.Description, Labels: spec.Labels}
		switch reason := spec.NotApplicable(v); {
		case !slices.ContainsFunc(selected, func(s catalog.Spec) bool { return s.ID == spec.ID }):
			result.Outcome, result.Reason = results.Skipped, "not selected"
		case reason != "":
			result.Outcome, result.Reason = results.NotApplicable, reason
		default:
			result.Outcome, result.Reason, result.Profile = results.NotRun, NotStarted, spec.Profile().Name
		}
		planned = append(planned, result)
	}
	return planned
}

// Group is the specs that share one cluster, in the order in which they start.
type Group struct {
	Profile versions.Profile
	Specs   []catalog.Spec
}

// Groups puts the specs that have no result yet into one group for each profile that they need.
func Groups(all []catalog.Spec, current []results.Spec) []Group {
	var groups []Group
	for _, profile := range versions.Profiles() {
		var slow, others []catalog.Spec
		for _, spec := range all {
			pending := slices.ContainsFunc(current, func(r results.Spec) bool { return r.ID == spec.ID && r.Outcome == results.NotRun })
			switch {
			case !pending || spec.Profile().Name != profile.Name:
			case spec.Slow:
				slow = append(slow, spec)
			default:
				others = append(others, spec)
			}
		}
		if specs := append(slow, others...); len(specs) > 0 {
			groups = append(groups, Group{profile, specs})
		}
	}
	return groups
}
