package plan

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
	"github.com/claimcheck/claimcheck/internal/versions"
)

var (
	quick = catalog.Spec{ID: "a/quick", Labels: []string{"core", "a"}}
	slow  = catalog.Spec{ID: "a/slow", Labels: []string{"core", "a"}, Slow: true}
	gated = catalog.Spec{ID: "b/gated", Labels: []string{"core", "b"}, Gate: versions.NodeExpandSecret}
	all   = []catalog.Spec{quick, slow, gated}
)

func TestSelect(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Select(all, results.Filter{})).To(Equal(all))
	g.Expect(Select(all, results.Filter{Labels: " Core && !a"})).To(ConsistOf(gated))
	g.Expect(Select(all, results.Filter{Labels: "/^a/", Specs: []string{slow.ID, slow.ID}})).To(ConsistOf(slow))
}

func TestASlipNeverQuietlyTestsLess(t *testing.T) {
	for says, filter := range map[string]results.Filter{
		"the nearest is a/slow":       {Specs: []string{"a/slwo"}},
		`no spec has the label "cor"`: {Labels: "a || cor"},
		"is not valid":                {Labels: "a &&"},
		"no spec matches":             {Labels: "a && b"},
		"excludes --spec a/slow":      {Labels: "b", Specs: []string{slow.ID}},
	} {
		NewWithT(t).Expect(testkit.ErrorOf(Select(all, filter))).To(testkit.FailSaying(says))
	}
}

func TestRequiredHasToNameASelectedSpec(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Required(all, all[1:], "a")).To(ConsistOf(slow.ID))
	g.Expect(testkit.ErrorOf(Required(all, all[:1], "b"))).To(testkit.FailSaying("none of the selected"))
}

func TestOnlyAVersionThatNeedsAnotherProfileGetsASecondCluster(t *testing.T) {
	g := NewWithT(t)
	planned := Results(all, all[1:], nil, versions.Version{Minor: "1.29"})
	g.Expect(planned).To(HaveExactElements(
		HaveField("Outcome", results.Skipped), HaveField("Outcome", results.NotRun), HaveField("Outcome", results.NotApplicable)))
	g.Expect(Groups(all, planned, versions.Version{Minor: "1.29"}, anyProfile)).To(HaveExactElements(HaveField("Specs", ConsistOf(slow))))
	g.Expect(groupsOn("1.25", all, anyProfile)).To(HaveExactElements(
		HaveField("Specs", HaveExactElements(slow, quick)), HaveField("Specs", ConsistOf(gated))))
}

func anyProfile(versions.Profile) bool { return true }

func groupsOn(minor string, specs []catalog.Spec, canHave func(versions.Profile) bool) []Group {
	v := versions.Version{Minor: minor}
	return Groups(specs, Results(specs, specs, nil, v), v, canHave)
}

func TestAProfileThatCannotBeHadLeavesItsSpecsToTheDefaultCluster(t *testing.T) {
	g, specs := NewWithT(t), []catalog.Spec{{ID: "a/labels", InProfile: "admission"}}
	g.Expect(groupsOn("1.30", specs, anyProfile)).To(ConsistOf(HaveField("Profile.Name", "admission")))
	g.Expect(groupsOn("1.31", specs, anyProfile)).To(ConsistOf(HaveField("Profile.Name", "default")))
	g.Expect(groupsOn("1.30", specs, func(versions.Profile) bool { return false })).To(ConsistOf(HaveField("Profile.Name", "default")))
}

func TestWhatIsNotCoveredIsReportedUnderAnyFilterAndNeverRuns(t *testing.T) {
	g, specs := NewWithT(t), []catalog.Spec{{ID: "cloud/one", NotCovered: "needs a cloud"}}
	g.Expect(Results(specs, nil, nil, versions.Version{Minor: "1.29"})).To(ConsistOf(And(HaveField("Outcome", results.NotCovered), HaveField("Reason", "needs a cloud"))))
	g.Expect(groupsOn("1.29", specs, anyProfile)).To(BeEmpty())
}
