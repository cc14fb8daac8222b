package results

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// Minor returns the run's minor version, such as 1.29. A name that is no version is returned as it is.
func (r Run) Minor() string {
	v, err := version.ParseGeneric(r.Kubernetes)
	if err != nil {
		return r.Kubernetes
	}
	return fmt.Sprintf("%d.%d", v.Major(), v.Minor())
}

// Is reports whether the run is of the named minor or exact version, with or without its v.
func (r Run) Is(name string) bool {
	name = strings.TrimPrefix(name, "v")
	return name == r.Minor() || name == r.exactVersion()
}

func (r Run) exactVersion() string {
	return strings.TrimPrefix(r.Kubernetes, "v")
}

// isPlaceholder reports whether no cluster ever gave the run an exact version.
func (r Run) isPlaceholder() bool {
	return r.exactVersion() == r.Minor()
}

// OldestFirst returns the runs in the order of their versions.
func OldestFirst(runs []Run) []Run {
	return slices.SortedStableFunc(slices.Values(runs), func(a, b Run) int {
		return cmp.Or(
			slices.Compare(versionNumbers(a), versionNumbers(b)),
			cmp.Compare(a.exactVersion(), b.exactVersion()),
		)
	})
}

func versionNumbers(r Run) []uint {
	v, err := version.ParseGeneric(r.Kubernetes)
	if err != nil {
		return nil
	}
	return v.Components()
}
