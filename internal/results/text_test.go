package results

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestBriefKeepsWhatAStepLeadsUpTo(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Brief("While binding:\nTimed out.\nAwaited: Bound")).To(Equal("While binding: Timed out."))
	g.Expect(Brief("Timed out.\nAwaited: Bound")).To(Equal("Timed out."))
	g.Expect(Brief("While binding:")).To(Equal("While binding:"))
}
