package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/claimcheck/claimcheck/internal/results"
)

// What can be said of a change that nobody has described.
var (
	nowFails = results.Effect{Meaning: "Whatever relies on this may break, and existing volumes are no exception.",
		Action: "Find the cause before you go on. The new report has the evidence."}
	lostFeature = results.Effect{Meaning: "Whatever relies on this stops working, for existing volumes too.",
		Action: "Find out whether you rely on it."}
	untested = results.Effect{Meaning: "These passed before. Nothing now shows that they still hold, for existing volumes or for new ones.",
		Action: "Run them again, or accept that they are untested."}
	undescribed = results.Effect{Meaning: "Nothing says what this means for existing volumes.",
		Action: "Read both observations, and judge whether you rely on the old one."}
	fixed        = results.Effect{Meaning: "This works now. That does not repair an existing volume which the fault has harmed."}
	stillFails   = results.Effect{Meaning: "It fails on both sides, so existing volumes are no better off than before."}
	onlyCoverage = results.Effect{Meaning: "The runs differ in what they tested, which says nothing about existing volumes."}
	newGround    = results.Effect{Meaning: "The old version had nothing for this spec to see, so no existing volume relies on it."}
	backAgain    = results.Effect{Meaning: "The older version still has this, so what relied on it can use it again."}
)

const issueFixed = ": the known issue is fixed"

// explain gives a difference its title, and says what it means.
func (c Comparison) explain(d Difference) (string, results.Effect) {
	title := cmp.Or(d.New.Description, d.Old.Description, d.ID)
	switch was, is := d.Old.Outcome, d.New.Outcome; {
	case d.Kind == StillFailing:
		return title, stillFails
	case failing(is):
		return title, nowFails
	case d.Kind == CoverageChange:
		return "Specs that were tested on one side only", onlyCoverage
	case !is.DescribesVersion() || d.Kind == Regression && is == results.NotApplicable:
		return "Specs that are no longer tested", untested
	case failing(was):
		return title, fixed
	}
	if title, effect, ok := c.explainFeature(cmp.Or(d.New.Feature, d.Old.Feature)); ok {
		return title, effect
	}
	// A spec that needs one feature can meet the known issue of another, which its reason names.
	met := slices.IndexFunc(c.New.Features, func(f results.Feature) bool { return f.Issue != "" && f.Issue == d.Old.Reason })
	switch {
	case d.Kind == Regression:
		return title, lostFeature
	case d.Kind == Fix && met >= 0:
		return c.New.Features[met].Title + issueFixed, cmp.Or(c.New.Features[met].Arrival, fixed)
	case d.Kind == Fix:
		return title, fixed
	case d.Old.Outcome == results.NotApplicable:
		return title, newGround
	}
	return title, cmp.Or(d.New.OnChange, d.Old.OnChange, undescribed)
}

// explainFeature is for a feature that one run has and the other lacks. The version table's words are about an upgrade.
func (c Comparison) explainFeature(name string) (title string, effect results.Effect, changed bool) {
	feature, known := c.New.Feature(name)
	if !known {
		return "", effect, false
	}
	was, is := stateOf(feature, c.Old), stateOf(feature, c.New)
	if was == is || was == "" || is == "" {
		return "", effect, false
	}
	title = fmt.Sprintf("%s: was %s, and is now %s", feature.Title, results.Mark(was).Words(), results.Mark(is).Words())
	if feature.Issue != "" && is == results.Present {
		title = feature.Title + issueFixed
	} else if feature.Issue != "" {
		title = feature.Title + ": now has a known issue"
	}
	expected := feature.Expected(c.New.Minor())
	switch {
	case is == results.Present && feature.Until != "" && feature.Expected(c.Old.Minor()) == results.Absent && c.downgrades():
		effect = backAgain
	case is == results.Present:
		effect = cmp.Or(feature.Arrival, undescribed)
	case was == results.Absent:
		effect = results.Effect{Meaning: "Nothing changes for existing volumes, or for new ones, unless the gate " + feature.Gate + " is switched on."}
	case feature.Until != "" && expected == results.Absent && !c.downgrades():
		effect = cmp.Or(feature.Removal, lostFeature)
	default:
		effect = lostFeature
	}
	return title, effect, true
}

func (c Comparison) downgrades() bool {
	return results.OldestFirst([]results.Run{*c.Old, *c.New})[0].Kubernetes != c.Old.Kubernetes
}

// stateOf is the best that the feature's specs saw of it in the run, or else what is expected of the version.
func stateOf(feature results.Feature, run *results.Run) results.Behaviour {
	for _, behaviour := range results.Behaviours {
		if slices.ContainsFunc(run.Specs, func(spec results.Spec) bool {
			// A known issue shows that its own feature is absent, and says nothing of another.
			spoiled := behaviour == results.Absent && spec.Outcome == results.KnownIssue && feature.Issue != ""
			return spec.Feature == feature.Name && (spoiled || spec.Mark() == results.Mark(behaviour))
		}) {
			return behaviour
		}
	}
	return feature.Expected(run.Minor())
}
