package run

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAnExcerptHasEachLineFromItsStart(t *testing.T) {
	g := NewWithT(t)
	g.Expect(excerpt("one\ntwo\n")).To(Equal("one\ntwo"))
	for _, width := range []int{1, 170, 9000} {
		got := excerpt(strings.Repeat("start"+strings.Repeat("é", width)+"\n", 50) + "start of the last")
		g.Expect(strings.Split(got, "\n")).To(And(HaveEach(HavePrefix("start")), ContainElement(ContainSubstring("é"))))
		g.Expect(got).To(HaveSuffix("the last"))
		g.Expect(len(got)).To(BeNumerically("<=", excerptBytes))
	}
}
