package versions

import (
	"maps"
	"slices"
)

// Stage is how far a feature gate has come.
type Stage string

// The stages. The components refuse a gate that is Gone.
const (
	Alpha   Stage = "alpha"
	BetaOff Stage = "beta (off)"
	BetaOn  Stage = "beta (on)"
	GA      Stage = "GA"
	Gone    Stage = "gone"
)

type gateStep struct {
	Since string `json:"since"`
	Stage Stage  `json:"stage"`
}

// Gates lists, by name, the feature gates whose stages the table follows.
func Gates() []string { return slices.Sorted(maps.Keys(data().Gates)) }

// StageOf is the stage of one of Gates in v.
func (v Version) StageOf(gate string) (stage Stage) {
	for _, step := range data().Gates[gate] {
		if v.atLeast(step.Since) {
			stage = step.Stage
		}
	}
	return stage
}
