package results

import (
	"fmt"
	"slices"
)

// PointToCauses makes one finding of the failures that share a cause. The spec that met it in the fewest steps keeps
// its reason as it is, and the others point to that one.
func (r *Run) PointToCauses() {
	first := map[string]Spec{}
	for _, spec := range r.Specs {
		if held, found := first[spec.Cause]; spec.Outcome == Failed && spec.Cause != "" && spec.SameAs == "" && (!found || len(spec.Steps) < len(held.Steps)) {
			first[spec.Cause] = spec
		}
	}
	for i, spec := range r.Specs {
		if finding, found := first[spec.Cause]; found && spec.Outcome == Failed && spec.SameAs == "" && spec.ID != finding.ID {
			r.Specs[i].SameAs, r.Specs[i].Reason = finding.ID, "It could not get past the driver's error that fails "+finding.ID+".\n"+spec.Reason
		}
	}
}

// StoppedBy lists the failures that point to a spec's.
func (r Run) StoppedBy(id string) (ids []string) {
	for _, spec := range r.Specs {
		if spec.Outcome == Failed && spec.SameAs == id {
			ids = append(ids, Brief(spec.ID))
		}
	}
	return ids
}

// addCauseNotes says which failures are one finding, and which of the driver config's claims a driver does not bear out.
func (f *findings) addCauseNotes(run Run) {
	for _, spec := range run.Specs {
		if stopped := run.StoppedBy(spec.ID); len(stopped) > 0 {
			f.add(run, fmt.Sprintf("one finding: %s, and %s that could not get past the same error", Brief(spec.ID), Plural(len(stopped), "spec")))
		}
	}
	for _, claim := range run.Undemanded {
		if i := slices.IndexFunc(run.Specs, func(spec Spec) bool { return spec.Declined == claim }); i >= 0 {
			f.add(run, fmt.Sprintf("the driver config claims %s, and %s found that the driver lacks it; Kubernetes's own tests never demand it, so no spec fails for it", Brief(claim), Brief(run.Specs[i].ID)))
		}
	}
}
