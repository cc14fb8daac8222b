package cli

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
)

const referenceReport = "../../docs/reference"

func loadReference(g *WithT) results.File {
	reference, err := results.Load(referenceReport)
	g.Expect(err).NotTo(HaveOccurred())
	return reference
}

func TestTheReferenceConformsWithNoSpecLeftOut(t *testing.T) {
	g := NewWithT(t)
	judged := results.Judge(loadReference(g), false)
	g.Expect(judged.Verdict).To(Equal(results.Conforms), "%q", judged.Reasons)
	g.Expect(judged.Counts[results.Skipped]).To(BeZero())
}

// A spec that lost its ID would be a regression in every diff against the reference.
func TestEverySpecOfTheReferenceStillExists(t *testing.T) {
	g := NewWithT(t)
	for _, run := range loadReference(g).Runs {
		for _, spec := range run.Specs {
			_, found := catalog.Find(spec.ID)
			g.Expect(found).To(BeTrue(), spec.ID)
		}
	}
}
