package faults

import (
	"regexp"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
	_ "github.com/claimcheck/claimcheck/suites"
)

func TestEveryFaultHasWitnessesThatExist(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Trials()).To(HaveLen(len(driver.Faults())))
	for _, fault := range driver.Faults() {
		g.Expect(Trials()).To(ContainElement(And(HaveField("Fault", fault.Name), HaveField("Witnesses", Not(BeEmpty())))))
	}
	for _, id := range Specs(Trials()...) {
		_, found := catalog.Find(id)
		g.Expect(found).To(BeTrue(), id)
	}
}

func TestEverySpecForAnyDriverIsAWitness(t *testing.T) {
	for _, spec := range catalog.All() {
		if slices.Contains(spec.Labels, "any-driver") {
			NewWithT(t).Expect(Specs(Trials()...)).To(ContainElement(spec.ID), "give it a fault in driver/internal/fault, and a trial")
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
}

func TestThePageHasTodaysTrials(t *testing.T) {
	page := testkit.Read(t, "../../../docs/faults.md")
	release := regexp.MustCompile(`v1\.\d+\.\d+`).FindString(page)
	NewWithT(t).Expect(page).To(Equal(Page(Trials(), release)), "run `make faults`")
}
