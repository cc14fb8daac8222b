package run

import (
	"fmt"
	"slices"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/soak"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/spec/plan"
)

// Command is the command of claimcheck that runs a spec. Its results have no other's specs.
type Command string

// The commands. A matrix is a Run on each version.
const (
	Run     Command = "run"
	Upgrade Command = "upgrade"
	Soak    Command = "soak"
)

func commandOf(spec catalog.Spec) Command {
	if spec.Across != "" {
		return Upgrade
	}
	return Run
}

// specs has the trial of the class too, which comes before any command's own.
func (c Command) specs() []catalog.Spec {
	own := slices.DeleteFunc(catalog.All(), func(spec catalog.Spec) bool { return commandOf(spec) != c && spec.ID != catalog.TrialID })
	if c == Soak {
		return append(own, soak.Specs()...)
	}
	return own
}

// choose refuses a filter that asks only for another command's specs, or that names one.
func (c Command) choose(filter results.Filter) ([]catalog.Spec, error) {
	if c == Soak {
		return soak.Specs(), nil
	}
	matching, err := plan.Select(catalog.All(), filter)
	if err != nil {
		return nil, err
	}
	own := slices.DeleteFunc(slices.Clone(matching), func(spec catalog.Spec) bool { return commandOf(spec) != c })
	for _, spec := range matching {
		if commandOf(spec) != c && (len(own) == 0 || slices.Contains(filter.Specs, spec.ID)) {
			return nil, fmt.Errorf("%s is not one of the specs of `claimcheck %s`; run it with `claimcheck %s`", spec.ID, c, commandOf(spec))
		}
	}
	return own, nil
}
