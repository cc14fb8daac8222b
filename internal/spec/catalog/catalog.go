// Package catalog lists the registered specs, and holds the little that a spec and its runner must agree on.
package catalog

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// TrialID is the spec that has to pass before any other may delete a volume of the target's class.
const TrialID = "class/volumes-are-new"

// Grace is how long an interrupted spec may take to return, before its clean-up starts all the same.
const Grace = 10 * time.Second

// The names of the Ginkgo report entries through which a spec says more than pass or fail.
const (
	ObservedEntry   = "observed"
	RemarkEntry     = "remark"
	KnownIssueEntry = "known issue"
	// These two are for a lack that shows only once the spec runs.
	UnsupportedEntry   = "unsupported"
	NotApplicableEntry = "not applicable"
	// DisturbedEntry lists what, other than storage, may have caused the spec's failure.
	DisturbedEntry = "no verdict, since the cluster was disturbed"
	// UsedDriverEntry says that the spec asked the target's driver for a volume.
	UsedDriverEntry = "used the driver"
	// DeclinedEntry names a capability that was tried, and that the driver lacks.
	DeclinedEntry = "declined"
	// PromiseEntry is the promise that a failure breaks, and CauseEntry a digest of the driver's error that the spec could not get past.
	PromiseEntry = "promise"
	CauseEntry   = "cause"
	// FootnoteEntry is for what the reader of a failure has to know as well.
	FootnoteEntry = "footnote"
	// The values of these three are a results.Fact, a results.Timings and a list of results.Event.
	FactEntry    = "fact"
	TimingsEntry = "timings"
	EventsEntry  = "events"
	// CallsEntry has a list of results.Call. HeadlineEntry names the call at fault, and opens a failure.
	CallsEntry    = "calls"
	HeadlineEntry = "call at fault"
	// DepartingEntry has the space.Identity of a namespace that has been deleted, and that the run is to see go.
	DepartingEntry = "departing"
	// A spec with more of the first of these than of the second has left something.
	CleanUpDueEntry  = "clean-up due"
	CleanUpDoneEntry = "clean-up done"
)

// Spec describes a spec without running it.
type Spec struct {
	ID          string            `json:"id"`
	Description string            `json:"description"`
	Labels      []string          `json:"labels"`
	Needs       []capability.Need `json:"-"`
	// Gate is set if the spec is about a feature while it is still behind its gate.
	Gate versions.Feature `json:"-"`
	// OnlyWith is a feature without which the spec has nothing to see.
	OnlyWith versions.Feature `json:"-"`
	// Slow specs start first, so that they do not run alone at the end.
	Slow bool `json:"-"`
	// Across is set for a spec that only `claimcheck upgrade` runs.
	Across Change `json:"-"`
	// Alone specs run one at a time, after the others.
	Alone bool `json:"-"`
	// InProfile names the spec's cluster profile. With AnyProfile, it is only where the spec runs best.
	InProfile  string `json:"-"`
	AnyProfile bool   `json:"-"`
	// Follows is the feature with which the description holds, and Meets the known issue that spoils it.
	Follows versions.Feature `json:"-"`
	Meets   versions.Issue   `json:"-"`
	// OnChange is what it means when a spec that has neither sees something else in another version.
	OnChange versions.Effect `json:"-"`
	// Promise says what a driver that fails the spec has broken, if that is not the description itself.
	Promise string `json:"-"`
	// References are upstream's accounts of the behaviour, as URLs.
	References []string `json:"references,omitempty"`
	// NotCovered says why the suite cannot test this. Such a spec is listed and reported, and never runs.
	NotCovered string `json:"notCovered,omitempty"`
}

var registered []Spec

// Register adds a spec. It is called while packages initialise.
func Register(spec Spec) {
	if _, taken := Find(spec.ID); taken {
		panic(fmt.Sprintf("two specs have the ID %s", spec.ID))
	}
	registered = append(registered, spec)
}

// All lists the specs by ID.
func All() []Spec {
	return slices.SortedFunc(slices.Values(registered), func(a, b Spec) int { return strings.Compare(a.ID, b.ID) })
}

// Labels lists the labels that the specs have, sorted.
func Labels(specs []Spec) []string {
	var labels []string
	for _, spec := range specs {
		labels = append(labels, spec.Labels...)
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// Find looks a spec up by its ID.
func Find(id string) (Spec, bool) {
	if i := slices.IndexFunc(registered, func(s Spec) bool { return s.ID == id }); i >= 0 {
		return registered[i], true
	}
	return Spec{}, false
}

// Subject is the part of the ID before the slash.
func (s Spec) Subject() string {
	subject, _, _ := strings.Cut(s.ID, "/")
	return subject
}

// Text is the spec's name in Ginkgo.
func (s Spec) Text() string { return s.ID + ": " + s.Description }

// NotApplicable says why the version has nothing for this spec to see, and is empty if it has.
func (s Spec) NotApplicable(v versions.Version) string {
	switch {
	case s.OnlyWith != "" && !v.Has(s.OnlyWith):
		return "this version lacks a feature: " + s.OnlyWith.Account().Title
	case s.Gate == "" || v.HasBehindGate(s.Gate):
		return ""
	case v.Has(s.Gate):
		return fmt.Sprintf("%s is on by default in this version", s.Gate.Gate())
	}
	return fmt.Sprintf("this version has no %s gate", s.Gate.Gate())
}

// Profile is that of the cluster in which the spec runs on the version.
func (s Spec) Profile(v versions.Version) versions.Profile {
	if s.Gate == "" && s.InProfile == "" {
		return versions.DefaultProfile()
	}
	for _, profile := range versions.Profiles() {
		switch {
		case profile.Name != s.InProfile && !slices.Contains(profile.Enable, s.Gate):
		case profile.Suits(v):
			return profile
		default:
			return versions.DefaultProfile()
		}
	}
	panic(fmt.Sprintf("kind-config/profiles.yaml has no profile for %s", s.ID))
}
