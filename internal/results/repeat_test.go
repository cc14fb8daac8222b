package results

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func TestRoundsAddUp(t *testing.T) {
	pass, other := Spec{Outcome: Passed, Observed: "it grows", Attempts: 1}, Spec{Outcome: Passed, Observed: "it waits", Attempts: 1}
	fail, lost := Spec{Outcome: Failed, Reason: "too small", Attempts: 1}, Spec{Outcome: NotRun, Reason: "interrupted", Attempts: 1}
	for name, c := range map[string]struct {
		rounds       []Spec
		outcome      Outcome
		reason, rate string
	}{
		"all pass":            {[]Spec{pass, pass, pass}, Passed, "", "0 of 3 failed (0%)"},
		"cut short":           {[]Spec{pass, pass}, NotRun, "only 2 of its 3", "0 of 2 failed (0%)"},
		"one has no result":   {[]Spec{pass, lost, pass}, NotRun, "only 2 of its 3", "0 of 2 failed (0%)"},
		"a failure is kept":   {[]Spec{fail, pass, pass}, Failed, "too small", "1 of 3 failed (33%)"},
		"even if interrupted": {[]Spec{fail, fail, lost}, Failed, "too small", "2 of 2 failed (100%)"},
		"then unsupported":    {[]Spec{pass, pass, {Outcome: Unsupported, Attempts: 1}}, NotRun, "only 2 of its 3", "0 of 2 failed (0%)"},
		"behaviour varies":    {[]Spec{pass, pass, other}, Failed, "it grows\nNow:     it waits", "1 of 3 failed (33%)"},
	} {
		t.Run(name, func(t *testing.T) {
			spec := Spec{Outcome: NotRun}
			for _, round := range c.rounds {
				spec = spec.After(round, 3)
			}
			NewWithT(t).Expect(spec).To(And(HaveField("Outcome", c.outcome), HaveField("Reason", ContainSubstring(c.reason)), HaveField("FailureRate()", c.rate)))
		})
	}
}

func TestOneSetupCannotFinishAnothersRun(t *testing.T) {
	source := func(filesystem string, rounds int) Source {
		return Source{File: File{Runs: []Run{{Kubernetes: "v1.29.4", Driver: "d", Repeat: rounds, Environment: Environment{Filesystem: filesystem}}}}}
	}
	g := NewWithT(t)
	g.Expect(Merge(source("xfs", 0), source("", 0))).To(HaveField("Runs", HaveLen(1)))
	g.Expect(testkit.ErrorOf(Merge(source("", 0), source("xfs", 0), source("ext4", 0)))).To(testkit.FailSaying("on ext4"))
	g.Expect(testkit.ErrorOf(Merge(source("xfs", 20), source("xfs", 0)))).To(testkit.FailSaying("in 20 rounds"))
}
