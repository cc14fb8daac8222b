package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// absences are all the observations by which the first release said that a feature was not there. Its version
// would not tell, since a cluster may have had a gate switched on, or a vendor's backport.
var absences = []string{
	"BlockVolume cannot be switched off, and a Block pair binds",
	"CSINode is served as v1 alone",
	"a CSI 1.2 plugin registers; NodeExpandVolume has neither the staging path nor the capability",
	"a LUKS volume does not grow online with its passphrase",
	"a raw LUKS device does not grow online, for want of any secret",
	"a wrong password is never checked: the resize fails for want of any secret",
	"an absent Secret does not hold up the resize",
	"neither claim's Secret reaches the driver",
	"no password shows after a resize that never got its secret",
	"the API server has no PersistentVolumeLabel plugin, and zone labels give no node affinity",
	"the Pending pod is left without a claim",
	"the driver cannot ask its backend without the secret, so the filesystem never grows",
	"the node-expand secret does not reach the driver",
	"the policy is dropped, and all claims are kept",
	"the two resizes do not differ at all, since the secret is dropped",
	"the volume does not carry the node-expand secret's reference",
	"there is no glusterfs plugin, and Heketi is never asked",
	"there is no rbd plugin, and rbd is never run",
	"with two default classes, a claim that names none is refused",
}

// Complete gives the runs of a release that recorded no features and behaviours those that follow from what it did record.
func Complete(file *results.File, all []catalog.Spec) {
	specs := map[string]catalog.Spec{}
	for _, spec := range all {
		specs[spec.ID] = spec
	}
	for r := range file.Runs {
		run := &file.Runs[r]
		if run.Features != nil {
			continue
		}
		run.Features = Features(all)
		for s := range run.Specs {
			result := &run.Specs[s]
			if spec, known := specs[result.ID]; known {
				declare(result, spec)
			}
			result.Behaviour = cmp.Or(result.Behaviour, behaviourIn(*run, *result, specs[result.ID]))
			for e := range result.Evidence {
				result.Evidence[e].Excerpt = withoutCutLine(result.Evidence[e].Excerpt)
			}
		}
	}
}

func behaviourIn(run results.Run, result results.Spec, spec catalog.Spec) results.Behaviour {
	feature := cmp.Or(spec.Follows, spec.Gate)
	v, err := versions.ParseOpen(run.Minor())
	switch {
	case result.Outcome == results.KnownIssue, result.Outcome == results.Passed && slices.Contains(absences, result.Observed):
		return results.Absent
	case result.Outcome != results.Passed:
		return ""
	case feature != "" && err == nil && v.HasBehindGate(feature):
		return results.Gated
	}
	return results.Present
}

// withoutCutLine mends an excerpt that was cut at 4 KiB, less the bytes of a split character.
func withoutCutLine(excerpt string) string {
	const cutAt = 4<<10 - 3
	if _, rest, found := strings.Cut(excerpt, "\n"); found && len(excerpt) >= cutAt {
		return rest
	}
	return excerpt
}
