package results

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/version"
)

// Behaviour says whether what a spec describes was there. A spec passes when it sees what its version should do,
// and for a version that lacks a feature, that is Absent.
type Behaviour string

// The behaviours.
const (
	Present Behaviour = "present"
	Absent  Behaviour = "absent"
	// Gated is present, in a cluster that has switched on a feature gate which is off by default.
	Gated Behaviour = "gated"
)

// Behaviours lists them all.
var Behaviours = []Behaviour{Present, Gated, Absent}

// Feature is something that only some versions have, as the version table describes it.
type Feature struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	// Since and Until are the first and the last minor version that have it by default. Either may be empty.
	Since string `json:"since,omitempty"`
	Until string `json:"until,omitempty"`
	// From GatedSince until Since, it takes the Gate.
	Gate       string `json:"gate,omitempty"`
	GatedSince string `json:"gatedSince,omitempty"`
	// Issue is the address of a known fault that spoils the feature, and Affects words the releases that have the fault.
	Issue   string `json:"issue,omitempty"`
	Affects string `json:"affects,omitempty"`
	// Arrival and Removal are what an upgrade that brings it, or takes it away, means.
	Arrival Effect `json:"arrival,omitzero"`
	Removal Effect `json:"removal,omitzero"`
}

// Effect is what a change between two versions means to a cluster's owner.
type Effect struct {
	// Meaning says what becomes of the volumes that exist already.
	Meaning string `json:"meaning"`
	// Action is empty if there is nothing to do.
	Action string `json:"action,omitempty"`
}

// Expected is how a version should have the feature. It is empty for one with a known issue, which turns on more than the minor.
func (f Feature) Expected(minor string) Behaviour {
	v, err := version.ParseGeneric(minor)
	against := func(other string) int {
		order, _ := v.Compare(other)
		return order
	}
	switch {
	case err != nil || f.Issue != "":
		return ""
	case f.Until != "" && against(f.Until) > 0:
		return Absent
	case f.Since == "" || against(f.Since) >= 0:
		return Present
	case f.GatedSince != "" && against(f.GatedSince) >= 0:
		return Gated
	}
	return Absent
}

// Feature finds one by its name.
func (r Run) Feature(name string) (Feature, bool) {
	if i := slices.IndexFunc(r.Features, func(f Feature) bool { return f.Name == name }); i >= 0 {
		return r.Features[i], true
	}
	return Feature{}, false
}

// Mark is how reports show a result: by its outcome, or for a pass by its behaviour.
type Mark string

// Mark takes a pass that names no behaviour as present.
func (s Spec) Mark() Mark {
	switch {
	case s.Outcome != Passed:
		return Mark(s.Outcome)
	case s.Behaviour == "":
		return Mark(Present)
	}
	return Mark(s.Behaviour)
}

// Words is the mark as it reads in a sentence.
func (m Mark) Words() string {
	switch m {
	case Mark(Gated):
		return "behind a gate"
	case Mark(KnownIssue):
		return "a known issue"
	case Mark(NotApplicable):
		return "not applicable"
	case Mark(NotCovered):
		return "not covered"
	case Mark(NotRun):
		return "not run"
	}
	return string(m)
}

// DescribesVersion reports whether the outcome says something of Kubernetes and the driver, and not only of the run.
// Only such results can be compared.
func (o Outcome) DescribesVersion() bool { return o.Executed() || o == NotApplicable }

var symbols = map[Mark]string{
	Mark(Present): "✓", Mark(Gated): "⚑", Mark(Absent): "⊖", Mark(Failed): "✗", Mark(Accepted): "△", Mark(KnownIssue): "!",
	Mark(NotApplicable): "–", Mark(Unsupported): "∅", Mark(Skipped): "»", Mark(NotCovered): "○", Mark(NotRun): "?",
}

// Symbol gives each mark a shape of its own, so that no report relies on colour.
func (m Mark) Symbol() string { return symbols[m] }
