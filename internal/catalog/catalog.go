// Package catalog lists the registered specs, and holds the little that a spec and its runner must agree on.
package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/internal/versions"
)

// EvidenceDirVariable names the folder for a failed spec's evidence, under claimcheck and under `go test` alike.
const EvidenceDirVariable = "CLAIMCHECK_EVIDENCE_DIR"

// The names of the Ginkgo report entries through which a spec says more than pass or fail.
const (
	ObservedEntry   = "observed"
	RemarkEntry     = "remark"
	KnownIssueEntry = "known issue"
	// UnsupportedEntry is for a lack that shows only once the spec runs.
	UnsupportedEntry = "unsupported"
	// A spec with the first of these and not the second has left something.
	CleanUpDueEntry  = "clean-up due"
	CleanUpDoneEntry = "clean-up done"
)

// Need is something that a spec cannot run without, and that a target may lack.
type Need string

// The needs. Those that a driver config can claim are spelt as its keys.
const (
	CSI                 Need = "csi"
	Attach              Need = "attach"
	Expansion           Need = "expansion"
	NodeExpansion       Need = "nodeExpansion"
	KnownExpandSecret   Need = "knownExpandSecret"
	CheckedExpandSecret Need = "checkedExpandSecret"
	GrowthWithoutSecret Need = "growthWithoutSecret"
	GrowthInThisVersion Need = "growthInThisVersion"
	Inspection          Need = "inspection"
	VolumeList          Need = "listVolumes"
	MountStatus         Need = "mountStatus"
	NFS                 Need = "nfs"
	TwoNodes            Need = "twoNodes"
	ClusterWide         Need = "clusterWide"
)

// Spec describes a spec without running it.
type Spec struct {
	ID          string   `json:"id"`
	Description string   `json:"description"`
	Labels      []string `json:"labels"`
	Needs       []Need   `json:"-"`
	// Gate is set if the spec is about a feature while it is still behind its gate.
	Gate versions.Feature `json:"-"`
	// Slow specs start first, so that they do not run alone at the end.
	Slow bool `json:"-"`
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

// Text is the spec's name in Ginkgo.
func (s Spec) Text() string { return s.ID + ": " + s.Description }

// NotApplicable says why the version has nothing for this spec to see, and is empty if it has.
func (s Spec) NotApplicable(v versions.Version) string {
	switch {
	case s.Gate == "" || v.HasBehindGate(s.Gate):
		return ""
	case v.Has(s.Gate):
		return fmt.Sprintf("%s is on by default in this version", s.Gate.Gate())
	}
	return fmt.Sprintf("this version has no %s gate", s.Gate.Gate())
}

func (s Spec) suits(profile versions.Profile) bool {
	if s.Gate == "" {
		return len(profile.Enable) == 0
	}
	return slices.Contains(profile.Enable, s.Gate)
}

// Profile is the first profile that suits the spec.
func (s Spec) Profile() versions.Profile {
	profiles := versions.Profiles()
	i := slices.IndexFunc(profiles, s.suits)
	if i < 0 {
		panic(fmt.Sprintf("kind-config/profiles.yaml has no profile for %s", s.ID))
	}
	return profiles[i]
}
