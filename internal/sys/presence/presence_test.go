package presence

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAMarkFollowsItsHolder(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "marks", "run")
	g.Expect(Of(path)).To(Equal(Unmarked))
	g.Expect(Mark(path)).To(Succeed())
	g.Expect(Of(path)).To(Equal(Alive))
	g.Expect(Mark(path)).NotTo(Succeed())
	Abandon()
	g.Expect(Of(path)).To(Equal(Dead))
	Unmark(path)
	g.Expect(Of(path)).To(Equal(Unmarked))
}
