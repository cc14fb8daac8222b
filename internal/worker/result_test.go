package worker

import (
	"testing"

	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/catalog"
	"github.com/claimcheck/claimcheck/internal/redact"
	"github.com/claimcheck/claimcheck/internal/results"
)

func ended(state types.SpecState, in types.NodeType, message string) types.SpecReport {
	return types.SpecReport{State: state, Failure: types.Failure{Message: message, FailureNodeType: in},
		ReportEntries: types.ReportEntries{{Name: catalog.ObservedEntry, Value: types.WrapEntryValue("seen")}}}
}

func TestOnlyASpecThatRanToItsEndPasses(t *testing.T) {
	g := NewWithT(t)
	g.Expect(fromSpecReport(ended(types.SpecStatePassed, 0, ""))).To(Equal(Result{Outcome: results.Passed, Observed: "seen"}))
	for state, outcome := range map[types.SpecState]results.Outcome{
		types.SpecStateFailed: results.Failed, types.SpecStateTimedout: results.Failed, types.SpecStatePanicked: results.Failed,
		types.SpecStateSkipped: results.NotRun, types.SpecStatePending: results.NotRun,
		types.SpecStateInterrupted: results.NotRun, types.SpecStateAborted: results.NotRun,
	} {
		g.Expect(fromSpecReport(ended(state, types.NodeTypeIt, "why"))).To(Equal(Result{Outcome: outcome, Reason: "why"}), state.String())
	}
	g.Expect(resultOf(catalog.Spec{ID: "a/b"}, types.Report{}).Outcome).To(Equal(results.NotRun))
}

func TestAFailedCleanUpIsKeptApartFromTheVerdict(t *testing.T) {
	g := NewWithT(t)
	cleanUp := ended(types.SpecStateFailed, types.NodeTypeCleanupAfterEach, "a volume is left")
	g.Expect(fromSpecReport(cleanUp)).To(Equal(Result{Outcome: results.Passed, Observed: "seen", Leftovers: "a volume is left"}))

	both := ended(types.SpecStateFailed, types.NodeTypeIt, "why")
	both.AdditionalFailures = []types.AdditionalFailure{{State: cleanUp.State, Failure: cleanUp.Failure}}
	g.Expect(fromSpecReport(both)).To(Equal(Result{Outcome: results.Failed, Reason: "why", Leftovers: "a volume is left"}))
}

func TestAReasonHoldsNoSecret(t *testing.T) {
	redact.Add("open-sesame")
	NewWithT(t).Expect(fromSpecReport(ended(types.SpecStateFailed, types.NodeTypeIt, "refused open-sesame")).Reason).To(Equal("refused " + redact.Mask))
}
