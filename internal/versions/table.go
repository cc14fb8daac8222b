// Package versions answers what differs between Kubernetes versions, from the data in kind-config.
package versions

import (
	"fmt"
	"sync"

	"sigs.k8s.io/yaml"

	kindconfig "github.com/claimcheck/claimcheck/kind-config"
)

type table struct {
	DefaultMatrix  string                   `json:"defaultMatrix"`
	DefaultVersion string                   `json:"defaultVersion"`
	Versions       []Version                `json:"versions"`
	Features       map[Feature]featureRange `json:"features"`
	KnownIssues    map[Issue]issueRange     `json:"knownIssues"`
	Gates          map[string][]gateStep    `json:"gates"`
}

var (
	data     = sync.OnceValue(func() table { return decode[table]("versions.yaml") })
	profiles = sync.OnceValue(func() []Profile { return decode[[]Profile]("profiles.yaml") })
)

// decode panics because the files are part of the binary, and tests read them.
func decode[T table | []Profile](name string) T {
	var value T
	text, err := kindconfig.Files.ReadFile(name)
	if err == nil {
		err = yaml.UnmarshalStrict(text, &value)
	}
	if err != nil {
		panic(fmt.Sprintf("kind-config/%s: %v", name, err))
	}
	return value
}

// Default is the version that a single run uses unless told otherwise.
func Default() string { return data().DefaultVersion }

// DefaultMatrix is the range that a matrix uses unless told otherwise.
func DefaultMatrix() string { return data().DefaultMatrix }

// All lists the table's versions, oldest first.
func All() []Version { return append([]Version(nil), data().Versions...) }
