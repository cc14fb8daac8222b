package results_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
)

func TestFailuresWithOneCauseAreOneFinding(t *testing.T) {
	failed := func(id, cause string, steps int) results.Spec {
		return results.Spec{ID: id, Outcome: results.Failed, Reason: "why", Cause: cause, Steps: make([]results.Step, steps)}
	}
	g, run := NewWithT(t), results.Run{Kubernetes: "v1.29.4", Specs: []results.Spec{failed("a/late", "x", 3), failed("b/early", "x", 1), failed("c/other", "y", 1), failed("d/none", "", 1), failed("e/none", "", 1)}}
	run.PointToCauses()
	run.PointToCauses()
	g.Expect(run.Specs[0].Reason).To(Equal("It could not get past the driver's error that fails b/early.\nwhy"))
	g.Expect(run.Specs[1:]).To(HaveEach(HaveField("Reason", "why")))
	g.Expect(results.Judge(results.File{Runs: []results.Run{run}}, false).Notes).To(ConsistOf(ContainSubstring("one finding: b/early, and 1 spec that")))
}

func TestAClaimThatNothingDemandsIsPointedOutOnce(t *testing.T) {
	lacking := results.Spec{ID: "a/b", Outcome: results.Unsupported, Declined: "nodeExpansion"}
	run := results.Run{Undemanded: []string{"nodeExpansion"}, CleanedUp: true, Specs: []results.Spec{lacking, lacking, {Outcome: results.Passed}}}
	NewWithT(t).Expect(results.Judge(results.File{Runs: []results.Run{run}}, false)).To(And(
		HaveField("Verdict", results.Conforms), HaveField("Notes", ConsistOf(ContainSubstring("claims nodeExpansion, and a/b found")))))
}
