package plan

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/versions"
)

func TestASpecDeclaresBothItsFeatureAndItsKnownIssue(t *testing.T) {
	spec := catalog.Spec{Follows: versions.GenericEphemeral, Meets: versions.EphemeralNotGrown}
	NewWithT(t).Expect(Features([]catalog.Spec{spec, spec})).To(HaveExactElements(
		HaveField("Issue", versions.EphemeralNotGrown.Reference()), HaveField("Name", string(versions.GenericEphemeral))))
}
