package faults

import (
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/hack/internal/trial"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/results/resultstest"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
	_ "github.com/claimcheck/claimcheck/suites"
)

func TestEveryFaultHasWitnessesThatExist(t *testing.T) {
	g := NewWithT(t)
	var faults, tried []string
	for _, fault := range driver.Faults() {
		faults = append(faults, fault.Name)
	}
	for _, fault := range clusterFaults() {
		faults = append(faults, fault.Name)
		g.Expect(fault.Mutation != nil).To(Equal(fault.Script == "" || fault.Undo == ""), "%s needs a mutation, or a script and its undo", fault.Name)
	}
	for _, trial := range Trials() {
		tried = append(tried, trial.Fault)
		g.Expect(trial.Witnesses).NotTo(BeEmpty(), trial.Fault)
	}
	slices.Sort(tried)
	g.Expect(append(slices.Compact(tried), onlySoaked...)).To(ConsistOf(faults))
	g.Expect(faults).To(ContainElements(ForSoaking()))
	for _, id := range Specs(Trials()...) {
		_, found := catalog.Find(id)
		g.Expect(found).To(BeTrue(), id)
	}
}

func TestEverySpecHasAWitnessOrOneOfTenExcuses(t *testing.T) {
	g := NewWithT(t)
	var excused, without []string
	for _, excuse := range Excuses() {
		spec, _ := catalog.Find(excuse.Spec)
		g.Expect(spec.Labels).NotTo(ContainElement(BeElementOf("core", "any-driver", "calls")), "%s may have no excuse", spec.ID)
		excused = append(excused, excuse.Spec)
	}
	for _, spec := range catalog.All() {
		if spec.NotCovered == "" && !slices.Contains(Specs(Trials()...), spec.ID) {
			without = append(without, spec.ID)
		}
	}
	g.Expect(without).To(ConsistOf(excused), "give a new spec a fault, in driver/internal/fault or cluster.yaml, and a trial")
	g.Expect(len(excused)).To(BeNumerically("<=", 10))
}

func TestAClusterIsSharedOnlyByTrialsThatLeaveEachOtherAlone(t *testing.T) {
	g, all := NewWithT(t), shares(Trials())
	g.Expect(slices.Concat(all...)).To(HaveLen(len(Trials())))
	for _, share := range all {
		g.Expect(share).To(HaveEach(HaveField("Setting", share[0].Setting)))
		for i, trial := range share[1:] {
			g.Expect(clusterFaultNamed(trial.Fault) != nil && clusterFaultNamed(share[i].Fault) == nil).To(BeFalse(), "%s would meet the driver of %s", trial.Fault, share[i].Fault)
		}
	}
}

func TestOnlyAFailureForTheRightReasonIsACatch(t *testing.T) {
	g, trial := NewWithT(t), Trial{Fault: "f", Witnesses: []Witness{witness("a/one", "too.*small", "")}}
	run := func(outcome results.Outcome, reason string) results.Run {
		return results.Run{Specs: []results.Spec{{ID: "a/one", Outcome: outcome, Reason: reason}}}
	}
	g.Expect(trial.Missed(run(results.Failed, "too\nsmall"))).To(BeEmpty())
	g.Expect(trial.Missed(run(results.Failed, "timed out"))).To(ConsistOf(ContainSubstring("unrelated reason")))
	for _, missed := range []results.Run{run(results.Passed, ""), run(results.NotRun, "too small"), run(results.Unsupported, "too small"), {}} {
		g.Expect(trial.Missed(missed)).To(ConsistOf(ContainSubstring("survived")))
	}
	g.Expect(NotPassed(run(results.Passed, ""), []string{"a/one", "a/two"})).To(ConsistOf(HavePrefix("a/two")))
	g.Expect(NotPassed(run(results.KnownIssue, ""), []string{"a/one"})).To(BeEmpty())
}

func TestThePageHasTodaysTrials(t *testing.T) {
	page := testkit.Read(t, "../../../docs/faults.md")
	release := regexp.MustCompile(`v1\.\d+\.\d+`).FindString(page)
	NewWithT(t).Expect(page).To(Equal(Page(Trials(), release)), "run `make faults`")
}

func TestASoakCountsOnlyIfItFailsInTime(t *testing.T) {
	failing := func(check, after string) results.Spec {
		return results.Spec{ID: check, Facts: []results.Fact{{Name: results.FoundAfter, Value: after}, {Name: results.ShortestHistory, Value: "3 steps"}}}
	}
	g, soaks := NewWithT(t), Soaks{
		{"a", 1}: findingOf(results.Run{Specs: []results.Spec{failing("soak/copies-true", "1m10s"), failing("soak/data-kept", "1m2s")}}),
		{"a", 2}: findingOf(results.Run{Specs: []results.Spec{{ID: "soak/data-kept"}}}),
		{"b", 1}: findingOf(results.Run{Specs: []results.Spec{failing("soak/data-kept", "5m1s")}}),
	}
	g.Expect(soaks.Page([]string{"a", "b"})).To(And(ContainSubstring("1 of 3 soaks"), ContainSubstring("| `a` | 62 s, 3 steps, `data-kept` | not found | not run |")))
	g.Expect(soaks.Check()).To(MatchError(ContainSubstring("less than 80%")))
	g.Expect(Soaks{{"a", 1}: soaks[soakRun{"a", 1}]}.Check()).To(Succeed())
}

func TestAResumedMeasurementKeepsOnlyTheSoaksThatEnded(t *testing.T) {
	g, bench := NewWithT(t), Bench{trial.Command{Dir: t.TempDir()}}
	for name, outcome := range map[string]results.Outcome{"soak-a-1": results.Passed, "soak-a-2": results.NotRun, "soak-b-1": results.Passed} {
		g.Expect(results.Save(filepath.Join(bench.Dir, name), resultstest.File(resultstest.Run("v1.29.4", resultstest.Spec("soak/data-kept", outcome))))).To(Succeed())
	}
	g.Expect(bench.Finished([]string{"a"})).To(And(HaveLen(1), HaveKey(soakRun{"a", 1})))
}
