package plan

import (
	"cmp"
	"slices"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// declare copies into a result what its spec says of itself, so that a report needs nothing but the results.
func declare(result *results.Spec, spec catalog.Spec) {
	result.Feature, result.OnChange, result.Needs = featureOf(spec).Name, results.Effect(spec.OnChange), nil
	for _, row := range capability.Claimable() {
		if slices.Contains(spec.Needs, row.Key) || row.TriedBy == spec.ID {
			result.Needs = append(result.Needs, string(row.Key))
		}
	}
}

// Features describes, by name, those that the specs follow, and the known issues that they meet.
func Features(specs []catalog.Spec) (features []results.Feature) {
	for _, spec := range specs {
		for _, feature := range []results.Feature{featureOf(spec), issueOf(spec)} {
			if feature.Name != "" && !slices.Contains(features, feature) {
				features = append(features, feature)
			}
		}
	}
	slices.SortFunc(features, func(a, b results.Feature) int { return cmp.Compare(a.Name, b.Name) })
	return features
}

// featureOf is the feature that a spec follows, or else the known issue that it meets.
func featureOf(spec catalog.Spec) results.Feature {
	followed := cmp.Or(spec.Follows, spec.Gate)
	if followed == "" && spec.Meets == "" {
		followed = spec.OnlyWith
	}
	if followed == "" {
		return issueOf(spec)
	}
	feature := described(string(followed), followed.Account())
	feature.GatedSince, feature.Since, feature.Until = followed.Bounds()
	feature.Gate = followed.Gate()
	return feature
}

func issueOf(spec catalog.Spec) results.Feature {
	if spec.Meets == "" {
		return results.Feature{}
	}
	feature := described(string(spec.Meets), spec.Meets.Account())
	feature.Issue, feature.Affects = spec.Meets.Reference(), spec.Meets.Range()
	return feature
}

func described(name string, account versions.Account) results.Feature {
	return results.Feature{Name: name, Title: cmp.Or(account.Title, name), Arrival: results.Effect(account.Arrival), Removal: results.Effect(account.Removal)}
}
