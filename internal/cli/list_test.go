package cli

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
	"github.com/claimcheck/claimcheck/internal/versions"
)

func listed(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	NewWithT(t).Expect(Execute(append([]string{"list"}, args...), &out, &out)).To(BeZero(), out.String())
	return out.String()
}

func TestTheCatalogueInTheDocsIsTheSpecs(t *testing.T) {
	NewWithT(t).Expect(testkit.Read(t, "../../docs/behaviours.md")).To(Equal(listed(t, "-o", "markdown")), "run `make docs`")
}

func TestListSaysWhatIsNotCoveredAndWhy(t *testing.T) {
	NewWithT(t).Expect(listed(t)).To(MatchRegexp(`cloud/windows-gce-flush .*not-covered: needs a Windows node`))
}

func TestEverySpecHasAProfileOnEveryVersion(t *testing.T) {
	for _, spec := range catalog.All() {
		for _, version := range versions.All() {
			NewWithT(t).Expect(spec.Profile(version).Suits(version)).To(BeTrue(), spec.ID)
		}
	}
}

func TestThePageOfCapabilitiesAndTheRoleFollowTheTable(t *testing.T) {
	g := NewWithT(t)
	g.Expect(testkit.Read(t, "../../docs/capabilities.md")).To(Equal(capability.Page()), "run `make docs`")
	g.Expect(testkit.Read(t, "../../deploy/rbac.yaml")).To(Equal(capability.Role()), "run `make docs`")
}

func TestSpecsAndCapabilitiesNameEachOtherRightly(t *testing.T) {
	g := NewWithT(t)
	for _, spec := range catalog.All() {
		g.Expect(spec.Needs).NotTo(ContainElements(BeElementOf([]capability.Need{capability.ReferenceDriver, capability.Inspection})), "%s should ask for what it needs", spec.ID)
	}
	for _, row := range capability.All() {
		if spec, found := catalog.Find(row.TriedBy); row.TriedBy != "" && row.TriedBy != catalog.TrialID {
			g.Expect(found).To(BeTrue(), row.TriedBy)
			g.Expect(spec.Needs).To(ContainElement(row.Key), row.TriedBy)
		}
	}
}
