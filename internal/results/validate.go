package results

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

func validate(f File) error {
	if f.Runs == nil {
		return errors.New("not a claimcheck results file: it has no list of runs; " + fixPath)
	}
	for i, run := range f.Runs {
		if run.Kubernetes == "" {
			return fmt.Errorf("not a claimcheck results file: run %d names no kubernetes version; %s", i+1, fixPath)
		}
		if err := validateSpecs(run.Specs); err != nil {
			return fmt.Errorf("run %q: %w; restore the file as claimcheck wrote it, or repeat the run", run.Kubernetes, err)
		}
	}
	return nil
}

func validateSpecs(specs []Spec) error {
	seen := make(map[string]bool, len(specs))
	for i, spec := range specs {
		switch {
		case spec.ID == "":
			return fmt.Errorf("spec %d has no id", i+1)
		case seen[spec.ID]:
			return fmt.Errorf("duplicate spec %q", spec.ID)
		case !slices.Contains(Outcomes, spec.Outcome):
			return fmt.Errorf("spec %q has the unknown outcome %q, which is none of %v", spec.ID, spec.Outcome, Outcomes)
		case spec.Behaviour != "" && !slices.Contains(Behaviours, spec.Behaviour):
			return fmt.Errorf("spec %q has the unknown behaviour %q, which is none of %v", spec.ID, spec.Behaviour, Behaviours)
		}
		seen[spec.ID] = true
		for _, evidence := range spec.Evidence {
			if evidence.Path != "" && !evidence.InFolder() {
				return fmt.Errorf("spec %q has the evidence path %q, which is not a path inside the report folder", spec.ID, evidence.Path)
			}
		}
	}
	return nil
}

// InFolder reports whether Path names something inside the report folder, on any system and in a browser.
func (e Evidence) InFolder() bool {
	const driveLetterEnd = 1
	return e.Path != "" && e.Path[0] != '/' &&
		!strings.Contains(e.Path, `\`) &&
		strings.IndexByte(e.Path, ':') != driveLetterEnd &&
		!slices.Contains(strings.Split(e.Path, "/"), "..")
}
