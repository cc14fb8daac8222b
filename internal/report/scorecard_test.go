package report

import (
	"encoding/xml"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/results/resultstest"
)

func ofUsersDriver(specs ...results.Spec) results.File {
	run := resultstest.Run("v1.29.4", specs...)
	run.UsersDriver, run.Capabilities = true, []results.Capability{{Key: "block", Claim: results.Claimed}}
	return resultstest.File(run)
}

func TestAFeatureWorksOnlyIfASpecSawItWorkWithTheDriver(t *testing.T) {
	for want, spec := range map[string]results.Spec{
		"works":                           {Outcome: results.Passed, UsedDriver: true},
		"passes, with a remark":           {Outcome: results.Passed, UsedDriver: true, Reason: "no size was measured"},
		"not tested":                      {Outcome: results.Passed},
		"declined by the driver":          {Outcome: results.Unsupported, UsedDriver: true, Declined: "block"},
		"fails 1 spec":                    {Outcome: results.Failed, UsedDriver: true},
		"fails 1 spec, which is accepted": {Outcome: results.Accepted, UsedDriver: true},
		"not shown to work, since this Kubernetes lacks it": {Outcome: results.Passed, UsedDriver: true, Behaviour: results.Absent},
	} {
		spec.ID, spec.Needs = "a/x", []string{"block"}
		scores := newMatrix(ofUsersDriver(spec)).Scorecards()[0].Scores
		NewWithT(t).Expect(scores).To(HaveExactElements(HaveField("Result", want)))
	}
}

func TestTheChartGivesTheMedianOfWhatPassed(t *testing.T) {
	card := newMatrix(ofUsersDriver(
		results.Spec{ID: "a/x", Outcome: results.Passed, Timings: results.Timings{Bind: []float64{9, 1, 2, 4}}},
		results.Spec{ID: "a/y", Outcome: results.Failed, Timings: results.Timings{Bind: []float64{120}, Start: []float64{1}}})).Scorecards()[0]
	NewWithT(t).Expect(card.Chart.Lines).To(ConsistOf(And(HaveField("Count", 4), HaveField("Median", "3s"), HaveField("Slowest", "9s"))))
}

func TestAFactWithManyValuesIsGivenForTheNewestVersion(t *testing.T) {
	var runs []results.Run
	for minor := 30; minor <= 34; minor++ {
		runs = append(runs, resultstest.Run(fmt.Sprintf("v1.%d.0", minor), results.Spec{ID: "a/x", Outcome: results.Passed, UsedDriver: true,
			Facts: []results.Fact{{Name: "Time", Value: fmt.Sprint(minor, " s")}, {Name: "Refused", Value: fmt.Sprint(minor > 31)}}}))
	}
	NewWithT(t).Expect(scorecardLines(newMatrix(resultstest.File(runs...)))).To(SatisfyAll(
		ContainElements("- Time: 34 s, on 1.34; 4 other values are in the spec's details", "- Refused: false, on 1.30, 1.31", "- Refused: true, on 1.32 to 1.34"),
		Not(ContainElement(ContainSubstring("33 s")))))
}

func TestTheBadgeSaysHowMuchTheVerdictRestsOn(t *testing.T) {
	used := func(id string, outcome results.Outcome) results.Spec {
		return results.Spec{ID: id, Outcome: outcome, UsedDriver: true}
	}
	for want, file := range map[string]results.File{
		"conforms: 1 spec on 1.29":                     ofUsersDriver(used("a/x", results.Passed), resultstest.Spec("a/y", results.Passed)),
		"conforms: 1 spec on 1.29, 1 failure accepted": ofUsersDriver(used("a/x", results.Passed), used("a/y", results.Accepted)),
		"conforms: 89 specs on 2 versions":             resultstest.Matrix(2),
		"fails 1 spec":                                 resultstest.Matrix(6),
		"no verdict":                                   resultstest.Matrix(3),
		"conforms: 1 spec on <a> & b":                  resultstest.File(resultstest.Run("<a> & b", used("a/x", results.Passed))),
	} {
		var badge struct {
			Texts []string `xml:"g>text"`
		}
		noError(t, xml.Unmarshal([]byte(rendered(t, file, "badge.svg")), &badge))
		NewWithT(t).Expect(badge.Texts).To(HaveExactElements("claimcheck", want))
	}
}

func TestTheTerminalSaysWhichPassesShowAnAbsence(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Overview(resultstest.Matrix(1))).To(ContainElements(
		"Of the specs that passed, 1 found the behaviour ⊖ absent, as expected of this version.",
		"Secrets for NodeExpandVolume: ⊖ absent on 1.17 (expected from 1.27)"))
	g.Expect(Overview(conforming)).To(BeEmpty())
}

func TestFailuresBehindOneErrorAreOneStory(t *testing.T) {
	stuck := results.Spec{ID: "a/stuck", Outcome: results.Failed, SameAs: "b/cause"}
	NewWithT(t).Expect(newMatrix(ofUsersDriver(stuck, resultstest.Spec("b/cause", results.Failed))).Failures()).To(ConsistOf(
		And(HaveField("Cell.Spec.ID", "b/cause"), HaveField("Stopped", ConsistOf(HaveField("Cell.Spec.ID", "a/stuck"))))))
}
