package results

import (
	"fmt"
	"slices"
)

// After is the spec's result once the latest of so many rounds is counted. One failure
// makes it failed for good, and it passes only when every round has seen the same behaviour.
func (s Spec) After(latest Spec, rounds int) Spec {
	if rounds <= 1 {
		if latest.Outcome == Failed {
			latest.Failures = latest.Attempts
		}
		return latest
	}
	ran := latest.Attempts > 0 && latest.Outcome.Executed()
	if ran && latest.Outcome != Failed && s.Outcome != Failed && s.Observed != "" && latest.Observed != s.Observed {
		latest.Reason = fmt.Sprintf("The behaviour varies between rounds.\nEarlier: %s\nNow:     %s", s.Observed, latest.Observed)
		latest.Outcome, latest.Observed, latest.Behaviour = Failed, "", ""
	}
	attempts, failures := s.Attempts, s.Failures
	if ran {
		attempts++
	}
	switch {
	case ran && latest.Outcome == Failed:
		failures++
	case s.Outcome == Failed:
		latest = s
	case attempts > 0 && attempts < rounds && latest.Outcome != NotRun:
		latest.Behaviour = ""
		latest.Outcome, latest.Reason = NotRun, fmt.Sprintf("only %d of its %d rounds have run", attempts, rounds)
	}
	latest.Attempts, latest.Failures = attempts, failures
	return latest
}

// FailureRate words how often the spec failed.
func (s Spec) FailureRate() string {
	return fmt.Sprintf("%d of %d failed (%.0f%%)", s.Failures, s.Attempts, 100*float64(s.Failures)/float64(max(s.Attempts, 1)))
}

// Attempted reports whether any spec has run, if only in some of its rounds.
func (r Run) Attempted() bool {
	return slices.ContainsFunc(r.Specs, func(s Spec) bool { return s.Attempts > 0 })
}
