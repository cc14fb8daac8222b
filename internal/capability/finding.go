package capability

import (
	"cmp"
	"fmt"
	"slices"
)

// Basis says how sure a finding is.
type Basis int

// The bases.
const (
	// Evident is what the cluster or the settings show.
	Evident Basis = iota
	// Stated is the driver config's word. What it claims has to work.
	Stated
	// Assumed is a reasonable guess, which a failure calls into doubt.
	Assumed
	// Untried is no more than possible. A spec that needs it finds out.
	Untried
	// Answered is the driver's own word, through the tap.
	Answered
)

// Finding says whether a target has a capability.
type Finding struct {
	Has   bool
	Basis Basis
	// From names the source of a finding that was not stated.
	From string
	// MayDecline says that nobody has claimed it for the driver, so that a refusal is no failure.
	MayDecline bool
	// Remedy is set if the target lacks it.
	Remedy string
}

func (f Finding) String() string {
	switch {
	case f.Basis == Stated:
		return fmt.Sprintf("%t (stated in the driver config)", f.Has)
	case f.Basis == Answered:
		return fmt.Sprintf("%t (the driver's own answer)", f.Has)
	case f.Basis == Untried && f.Has:
		return "to be tried"
	}
	return fmt.Sprintf("%t (assumed from %s)", f.Has, cmp.Or(f.From, "the other capabilities"))
}

// Findings has one for each capability.
type Findings map[Need]Finding

// Has reports whether a spec that needs it can run.
func (f Findings) Has(need Need) bool { return f[need].Has }

// Offers reports whether a spec can count on it, to check more than it has to.
func (f Findings) Offers(need Need) bool { return f[need].Has && f[need].Basis != Untried }

// Claimed reports whether the driver config says that it works.
func (f Findings) Claimed(need Need) bool { return f[need].Has && f[need].Basis == Stated }

// Lacking says in a line each which of the needs are not met, and what would meet them.
func (f Findings) Lacking(needs ...Need) (lines []string) {
	for _, need := range needs {
		if line := "needs " + cmp.Or(f[need].Remedy, Row(need).Remedy); !f.Has(need) && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

// Doubts names the assumptions among the needs of a spec that has failed, and how to correct them.
func (f Findings) Doubts(needs ...Need) (lines []string) {
	for _, need := range needs {
		if f[need].Basis == Assumed {
			lines = append(lines, fmt.Sprintf("capabilities.%s was assumed; if the driver does not claim it, set it to false in the driver config.", need))
		}
	}
	return lines
}
