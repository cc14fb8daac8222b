package target

import (
	"cmp"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
)

// Behaviour says what an outcome of the spec shows here. A pass has asserted the side of its feature that the target is on.
func (t Target) Behaviour(spec catalog.Spec, outcome results.Outcome) results.Behaviour {
	feature := cmp.Or(spec.Follows, spec.Gate)
	switch {
	case outcome == results.KnownIssue:
		return results.Absent
	case outcome != results.Passed:
		return ""
	case feature == "":
		return results.Present
	case !t.Has(feature):
		return results.Absent
	case t.Version.HasBehindGate(feature):
		return results.Gated
	}
	return results.Present
}

// Claims says of each thing that a driver can do whether this one was taken to, and on whose word.
func (t Target) Claims() (claims []results.Capability) {
	stated := t.Config.Capabilities.Stated()
	for _, row := range capability.Claimable() {
		// That one is about what specs can see, and nothing that a user of the driver gains.
		if row.Key == capability.Inspection {
			continue
		}
		found, claim := t.Capabilities[row.Key], results.Detected
		switch has, isStated := stated[row.Key]; {
		case has || slices.Contains(t.Config.Undemanded, row.Key):
			claim = results.Claimed
		case isStated:
			claim = results.Disclaimed
		case !found.Has:
			claim = results.Undetected
		case found.Basis == capability.Untried:
			claim = results.Tried
		}
		claims = append(claims, results.Capability{Key: string(row.Key), Means: row.Means, Claim: claim})
	}
	return claims
}

// noteImages takes the versions of a user's driver and of its sidecars from the images that its pods run.
func (t *Target) noteImages(pods []corev1.Pod) {
	var own []string
	var sidecars []results.Sidecar
	for _, pod := range pods {
		for _, container := range pod.Spec.Containers {
			name, tag := nameAndTag(container.Image)
			switch {
			case isSidecar(container) || strings.HasPrefix(name, "csi-external-"):
				sidecars = append(sidecars, results.Sidecar{Name: name, Version: tag})
			case container.Image != t.DriverImage:
				own = append(own, name+":"+tag)
			}
		}
	}
	slices.Sort(own)
	slices.SortFunc(sidecars, func(a, b results.Sidecar) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
	})
	t.Environment.DriverVersion, t.Environment.Sidecars = strings.Join(slices.Compact(own), ", "), slices.Compact(sidecars)
}

// nameAndTag leaves out the registry, which says nothing of the version and may be a private one.
func nameAndTag(image string) (name, tag string) {
	const shownOfDigest = len("sha256:") + 12
	image, digest, _ := strings.Cut(image, "@")
	name, tag, _ = strings.Cut(path.Base(image), ":")
	return name, cmp.Or(tag, digest[:min(len(digest), shownOfDigest)], "latest")
}
