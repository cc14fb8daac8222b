// Package plan decides which specs run on which version, and in which clusters.
package plan

import (
	"slices"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// NotStarted is the reason of a planned spec until something replaces it.
const NotStarted = "the run ended before this spec had a result"

// Results lists every spec as it stands before any has run on the version.
func Results(all, selected []catalog.Spec, skip []string, v versions.Version) []results.Spec {
	var planned []results.Spec
	for _, spec := range all {
		result := results.Spec{ID: spec.ID, Description: spec.Description, Labels: spec.Labels}
		declare(&result, spec)
		switch reason := spec.NotApplicable(v); {
		case spec.NotCovered != "":
			result.Outcome, result.Reason = results.NotCovered, spec.NotCovered
		case matching(skip, spec.ID) != "":
			result.Outcome, result.Reason = results.Skipped, "skipped as "+matching(skip, spec.ID)
		case !slices.ContainsFunc(selected, func(s catalog.Spec) bool { return s.ID == spec.ID }):
			result.Outcome, result.Reason = results.Skipped, "not selected"
		case reason != "":
			result.Outcome, result.Reason = results.NotApplicable, reason
		default:
			result.Outcome, result.Reason, result.Profile = results.NotRun, NotStarted, spec.Profile(v).Name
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
// A spec whose profile cannot be had goes with the default one, whose cluster says what it lacks.
func Groups(all []catalog.Spec, current []results.Spec, v versions.Version, canHave func(versions.Profile) bool) []Group {
	slow, others := map[string][]catalog.Spec{}, map[string][]catalog.Spec{}
	for _, spec := range all {
		if !slices.ContainsFunc(current, func(r results.Spec) bool { return r.ID == spec.ID && r.Outcome == results.NotRun }) {
			continue
		}
		profile := spec.Profile(v)
		if !canHave(profile) {
			profile = versions.DefaultProfile()
		}
		queue := others
		if spec.Slow {
			queue = slow
		}
		queue[profile.Name] = append(queue[profile.Name], spec)
	}
	var groups []Group
	for _, profile := range versions.Profiles() {
		if specs := append(slow[profile.Name], others[profile.Name]...); len(specs) > 0 {
			groups = append(groups, Group{profile, specs})
		}
	}
	return groups
}
