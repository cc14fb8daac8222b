package run

import (
	"strings"

	"github.com/claimcheck/claimcheck/internal/results"
)

const acceptedPrefix = "Accepted: "

// acceptance is the reason for which the driver config accepts the spec's failure on this version, if it does.
func (c column) acceptance(id string) string {
	for _, accepted := range c.job.Config.Accept {
		if accepted.Covers(id, c.node.Version) {
			return results.Printable(accepted.Reason)
		}
	}
	return ""
}

// accept turns a failure into an accepted one, and points out a pass. A spec that never ran has neither.
func accept(spec results.Spec, why string) results.Spec {
	switch {
	case why == "" || spec.Attempts == 0:
	case spec.Outcome == results.Failed:
		spec.Outcome, spec.Reason = results.Accepted, acceptedPrefix+why+"\n"+spec.Reason
	case spec.Outcome == results.Passed:
		spec.Reason, spec.NoLongerFails = strings.TrimSpace(results.NoLongerFailsMessage+"\n"+spec.Reason), true
	}
	return spec
}

// unaccepted is the failure as it was, for the next round to count with.
func unaccepted(spec results.Spec) results.Spec {
	if spec.Outcome == results.Accepted {
		spec.Outcome = results.Failed
		_, spec.Reason, _ = strings.Cut(spec.Reason, "\n")
	}
	return spec
}
