package driverconfig

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/internal/versions"
)

// Acceptance is a failure that a team knows of, and does not want its gate to stop for.
type Acceptance struct {
	// Spec is an ID or a pattern.
	Spec string `yaml:"spec"`
	// Versions are written as for --kubernetes. Without them it is every version.
	Versions string `yaml:"versions"`
	Reason   string `yaml:"reason"`
}

func (a Acceptance) validate() error {
	if a.Spec == "" || strings.TrimSpace(a.Reason) == "" {
		return errors.New("each entry of accept needs a spec and a reason")
	}
	if a.Versions != "" {
		if _, err := versions.Select(a.Versions); err != nil {
			return fmt.Errorf("accept, for %s: %w", a.Spec, err)
		}
	}
	return nil
}

// Covers reports whether it is about that spec on that version.
func (a Acceptance) Covers(id string, version versions.Version) bool {
	matches, _ := path.Match(a.Spec, id)
	chosen, _ := versions.Select(a.Versions)
	return matches && (a.Versions == "" || slices.Contains(chosen, version))
}
