package versions

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
)

// Issue names a fault of Kubernetes itself that only some releases have.
type Issue string

// StaticCSIDelete marks a hand-made CSI volume with the policy Delete as Failed.
const StaticCSIDelete Issue = "static-csi-delete"

type issueRange struct {
	Reference string   `json:"reference"`
	FixedIn   []string `json:"fixedIn"`
}

func (i Issue) lookUp() issueRange {
	found, ok := data().KnownIssues[i]
	if !ok {
		panic(fmt.Sprintf("kind-config/versions.yaml has no known issue %q", i))
	}
	return found
}

// Reference is where upstream describes the fault.
func (i Issue) Reference() string { return i.lookUp().Reference }

// Affects reports whether upstream's build of a release, which OfRelease has accepted, has the fault.
func (i Issue) Affects(release string) bool {
	running := version.MustParseGeneric(release)
	var fix *version.Version
	for _, text := range i.lookUp().FixedIn {
		if fix = version.MustParseGeneric(text); fix.Minor() == running.Minor() {
			break
		}
	}
	return running.LessThan(fix)
}
