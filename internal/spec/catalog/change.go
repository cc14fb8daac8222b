package catalog

import (
	"fmt"

	"github.com/claimcheck/claimcheck/internal/versions"
)

// Change is what an upgrade has to bring for a spec to see anything.
type Change string

// The changes. NewFeature is about the feature that the spec follows, whose gate is switched on if need be.
const (
	NewKubernetes Change = "kubernetes"
	NewFeature    Change = "feature"
	NewDriver     Change = "driver"
)

// NotBetween says why an upgrade has nothing for this spec to see, and is empty if it has.
func (s Spec) NotBetween(from, to versions.Version) string {
	switch {
	case s.Across == NewKubernetes && from == to:
		return "Kubernetes stays as it is"
	case s.Across == NewFeature && (from.Has(s.Follows) || !to.Has(s.Follows) && !to.HasBehindGate(s.Follows)):
		gated, since, _ := s.Follows.Bounds()
		return fmt.Sprintf("this upgrade does not bring %s, which has a gate from %s and is on from %s", s.Follows.Gate(), gated, since)
	}
	return ""
}
