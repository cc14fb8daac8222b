package worker

import (
	"testing"

	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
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
		want := Result{Outcome: outcome, Reason: "why"}
		if outcome == results.Failed {
			want.Observed = "seen"
		}
		g.Expect(fromSpecReport(ended(state, types.NodeTypeIt, "why"))).To(Equal(want), state.String())
	}
	g.Expect(resultOf(catalog.Spec{ID: "a/b"}, types.Report{}).Outcome).To(Equal(results.NotRun))
}

func TestAFailedCleanUpIsKeptApartFromTheVerdict(t *testing.T) {
	g := NewWithT(t)
	cleanUp := ended(types.SpecStateFailed, types.NodeTypeCleanupAfterEach, "a volume is left")
	g.Expect(fromSpecReport(cleanUp)).To(Equal(Result{Outcome: results.Passed, Observed: "seen", Leftovers: "a volume is left"}))

	both := ended(types.SpecStateFailed, types.NodeTypeIt, "why")
	both.AdditionalFailures = []types.AdditionalFailure{{State: cleanUp.State, Failure: cleanUp.Failure}}
	g.Expect(fromSpecReport(both)).To(Equal(Result{Outcome: results.Failed, Reason: "why", Observed: "seen", Leftovers: "a volume is left"}))
}

func TestAReasonHoldsNoSecret(t *testing.T) {
	redact.Add("open-sesame")
	NewWithT(t).Expect(fromSpecReport(ended(types.SpecStateFailed, types.NodeTypeIt, "refused open-sesame")).Reason).To(Equal("refused " + redact.Mask))
}

func withEntries(report types.SpecReport, names ...string) types.SpecReport {
	for _, name := range names {
		report.ReportEntries = append(report.ReportEntries, types.ReportEntry{Name: name, Value: types.WrapEntryValue(name)})
	}
	return report
}

func TestAnInterruptedSpecIsCleanOnlyIfItSaysSo(t *testing.T) {
	g := NewWithT(t)
	for _, in := range []types.NodeType{types.NodeTypeIt, types.NodeTypeCleanupAfterEach} {
		report := withEntries(ended(types.SpecStateInterrupted, in, "interrupted"), catalog.CleanUpDueEntry)
		g.Expect(fromSpecReport(report)).To(And(HaveField("Leftovers", ContainSubstring("cut short")), HaveField("CutShort", true)))
		g.Expect(fromSpecReport(withEntries(report, catalog.CleanUpDoneEntry)).Leftovers).To(BeEmpty())
	}
}

func TestASkipIsUnsupportedOnlyWithItsReason(t *testing.T) {
	NewWithT(t).Expect(fromSpecReport(withEntries(ended(types.SpecStateSkipped, types.NodeTypeIt, ""), catalog.UnsupportedEntry))).To(
		Equal(Result{Outcome: results.Unsupported, Reason: catalog.UnsupportedEntry}))
}

func TestADisturbanceTakesTheVerdictFromAFailure(t *testing.T) {
	result := fromSpecReport(withEntries(ended(types.SpecStateFailed, types.NodeTypeIt, "why"), catalog.DisturbedEntry))
	NewWithT(t).Expect(result).To(And(HaveField("Outcome", results.NotRun), HaveField("Observed", ""), HaveField("Reason", HaveSuffix(catalog.DisturbedEntry+"\nwhy"))))
}

func TestAFailureOfTheDriverStartsWithThePromise(t *testing.T) {
	g, spec := NewWithT(t), catalog.Spec{ID: "a/b", Description: "Data stays"}
	reason := func(entries ...string) string {
		ran := withEntries(ended(types.SpecStateFailed, types.NodeTypeIt, "why"), entries...)
		ran.LeafNodeText = spec.Text()
		return resultOf(spec, types.Report{SpecReports: types.SpecReports{ran}}).Reason
	}
	g.Expect(reason()).To(Equal("why"))
	g.Expect(reason(catalog.UsedDriverEntry)).To(Equal("Kubernetes promises this of any driver: Data stays.\nwhy"))
	spec.Promise = "CSI says so."
	g.Expect(reason(catalog.UsedDriverEntry)).To(Equal("CSI says so.\nwhy"))
	g.Expect(reason(catalog.UsedDriverEntry, catalog.PromiseEntry)).To(Equal(catalog.PromiseEntry + "\nwhy"))
}
