package bench

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func TestTheNodesOfOneClusterAddUp(t *testing.T) {
	const stats = "claimcheck-a-control-plane 1.5GiB / 23GiB\nclaimcheck-b-control-plane 1.75GiB / 23GiB\nclaimcheck-a-worker 512MiB / 23GiB\npostgres 9GiB / 23GiB\n"
	NewWithT(t).Expect(largestCluster(stats)).To(BeEquivalentTo(2 << 30))
}

func runOf(observed string, seconds float64) results.Run {
	return results.Run{Phases: []results.Step{{Text: results.Creation + "default", Seconds: 30}, {Text: results.Creation + "migration", Seconds: 12}},
		Specs: []results.Spec{{ID: "a/one", Outcome: results.Passed, Observed: observed, Seconds: seconds}}}
}

func TestAResultThatDependsOnTimingIsAnError(t *testing.T) {
	g := NewWithT(t)
	g.Expect(sameResults(runOf("grows", 70), runOf("grows", 2))).To(Succeed())
	g.Expect(sameResults(runOf("grows", 70), runOf("waits", 2))).To(testkit.FailSaying("a/one"))
}

func TestThePageComparesTheRuns(t *testing.T) {
	NewWithT(t).Expect(Figures{
		Baseline: Measure{Elapsed: 15 * time.Minute, Run: runOf("", 70)}, Default: Measure{Elapsed: 90 * time.Second, Run: runOf("", 2)}, Floor: Measure{Elapsed: time.Minute},
	}.Page()).To(And(ContainSubstring("10.0 times faster"), ContainSubstring("1.50 times the floor"), ContainSubstring("| 900 s | 42 s |"), ContainSubstring("| a/one | 70 s | 2 s |")))
}

func TestAComparisonIsOfMedians(t *testing.T) {
	times := func(a, b, c time.Duration) []time.Duration {
		return []time.Duration{a * time.Second, b * time.Second, c * time.Second}
	}
	NewWithT(t).Expect(Comparison("v1", []Row{{Title: "Core", Earlier: times(300, 90, 100), Present: times(60, 10, 61), Floor: times(41, 40, 39)}})).
		To(And(ContainSubstring("| Core | 100 s (90 to 300) | 60 s (10 to 61) | 0.60 |"), ContainSubstring("1.50 times the slowest alone")))
}

func TestADefectIsTimedByTheStepThatFailed(t *testing.T) {
	g := NewWithT(t)
	failed := results.Spec{ID: "a/one", Outcome: results.Failed, Steps: []results.Step{{Text: "writing", Seconds: 20}, {Text: "seeing", Seconds: 4}, {Text: "cleaning up", Seconds: 9}}}
	g.Expect(slowestReport(results.Run{Specs: []results.Spec{failed, {ID: "a/left-out", Outcome: results.Skipped}, {ID: "a/other", Outcome: results.NotCovered}}})).To(Equal(4 * time.Second))
	g.Expect(testkit.ErrorOf(slowestReport(runOf("", 1)))).To(testkit.FailSaying("a/one is passed"))
}
