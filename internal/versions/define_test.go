package versions

import (
	"testing"

	"github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func TestAnotherModulesFeature(t *testing.T) {
	g := gomega.NewWithT(t)
	feature, err := Define("acme/x", "1.20", "1.22", Account{})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	t.Cleanup(func() { delete(data().Features, feature) })
	g.Expect(Span(func(v Version) bool { return v.Has(feature) })).To(gomega.Equal("1.20 to 1.22"))
	for says, given := range map[string][3]string{
		"taken": {"claim-retention", "1.20", ""}, "small letters": {"A b", "1.20", ""}, "Since or an Until": {"acme/y", "", ""},
		"not a minor": {"acme/y", "1.20.3", ""}, "before it begins": {"acme/y", "1.22", "1.20"},
	} {
		g.Expect(testkit.ErrorOf(Define(given[0], given[1], given[2], Account{}))).To(testkit.FailSaying(says))
	}
}
