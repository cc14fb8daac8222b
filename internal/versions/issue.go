package versions

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// Issue names a fault of Kubernetes itself, or of a container runtime, that only some releases have.
type Issue string

// The known issues of kind-config/versions.yaml.
const (
	StaticCSIDelete         Issue = "static-csi-delete"
	PrivilegedDevices       Issue = "privileged-devices"
	MissingVolumeStats      Issue = "missing-volume-stats"
	RecyclerArguments       Issue = "recycler-arguments"
	SharedResizeError       Issue = "shared-resize-error"
	BlockStagedAgain        Issue = "block-staged-again"
	StaleEBSDevice          Issue = "stale-ebs-device"
	LimitWithoutDriver      Issue = "limit-without-driver"
	SkewedResizeStatus      Issue = "skewed-resize-status"
	MovedStagingPath        Issue = "moved-staging-path"
	TerminatingClaimUnmount Issue = "terminating-claim-unmount"
	EphemeralNotGrown       Issue = "ephemeral-not-grown"
)

type issueRange struct {
	Account
	Reference string   `json:"reference"`
	Runtime   string   `json:"runtime"`
	OfKubelet bool     `json:"ofKubelet"`
	Since     string   `json:"since"`
	FixedIn   []string `json:"fixedIn"`
	Measured  string   `json:"measured"`
}

// Issues lists the table's known issues by name.
func Issues() []Issue { return slices.Sorted(maps.Keys(data().KnownIssues)) }

func (i Issue) lookUp() issueRange {
	found, ok := data().KnownIssues[i]
	if !ok {
		panic(fmt.Sprintf("kind-config/versions.yaml has no known issue %q", i))
	}
	return found
}

// Reference is where upstream describes the fault.
func (i Issue) Reference() string { return i.lookUp().Reference }

// Measured says how much of the fault's range was seen on clusters.
func (i Issue) Measured() string { return i.lookUp().Measured }

// OfKubelet reports whether the releases are those of the kubelet, which an upgrade replaces last.
func (i Issue) OfKubelet() bool { return i.lookUp().OfKubelet }

// Range words the releases that have the fault.
func (i Issue) Range() string {
	found := i.lookUp()
	text := "before " + strings.Join(found.FixedIn, ", ")
	if len(found.FixedIn) == 0 {
		text = "not fixed yet"
	}
	if found.Since != "" {
		text = "from " + found.Since + ", " + text
	}
	if found.Runtime != "" {
		text = "with " + found.Runtime + " " + text
	} else if found.OfKubelet {
		text = "with a kubelet " + text
	}
	return text
}

// Affects reports whether upstream's builds of a release, which OfRelease has
// accepted, and of a runtime, such as "containerd 1.6.20", have the fault.
func (i Issue) Affects(release, runtime string) bool {
	found := i.lookUp()
	if found.Runtime != "" {
		var isThatRuntime bool
		if release, isThatRuntime = strings.CutPrefix(runtime, found.Runtime+" "); !isThatRuntime {
			return false
		}
	}
	running, err := version.ParseGeneric(release)
	if err != nil || found.Since != "" && running.LessThan(version.MustParseGeneric(found.Since)) {
		return false
	}
	var fix *version.Version
	for _, text := range found.FixedIn {
		if fix = version.MustParseGeneric(text); fix.Major() == running.Major() && fix.Minor() == running.Minor() {
			break
		}
	}
	return fix == nil || running.LessThan(fix)
}
