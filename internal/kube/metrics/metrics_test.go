package metrics

import (
	"fmt"
	"math/rand/v2"
	"testing"

	. "github.com/onsi/gomega"
)

func TestSumTakesExactlyTheSeriesWithTheLabels(t *testing.T) {
	for seed := range uint64(50) {
		g, random := NewWithT(t), rand.New(rand.NewPCG(seed, 0))
		text, wanted := "# HELP count [ALPHA] Things\n# TYPE count gauge\n", map[string]int64{}
		for extra := range 1 + random.IntN(20) {
			// One name starts another, and one has to be escaped.
			class, value := []string{"a", "ab", `a"b`}[random.IntN(3)], random.Int64N(1<<40)
			text += fmt.Sprintf("count{class=%q,extra=\"%d\"} %g\n", class, extra, float64(value))
			wanted[class] += value
		}
		page, err := Parse(text)
		g.Expect(err).NotTo(HaveOccurred())
		for _, class := range []string{"a", "ab", `a"b`} {
			g.Expect(page.Sum("count", "class="+class)).To(Equal(wanted[class]), "seed %d", seed)
		}
		g.Expect(page.Sum("count", "class=a", "absent=1")).To(BeZero())
		g.Expect(page.Stability("count")).To(Equal("ALPHA"))
	}
}

func TestAnAbsentMetricHasNoStability(t *testing.T) {
	g := NewWithT(t)
	page, err := Parse("# HELP plain Not [ALPHA]\nplain 1")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(page.Has("plain") && !page.Has("absent")).To(BeTrue())
	g.Expect(page.Stability("plain") + page.Stability("absent")).To(BeEmpty())
	g.Expect(Parse("<html>Forbidden</html>")).Error().To(HaveOccurred())
}
