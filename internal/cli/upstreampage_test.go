package cli

import (
	"regexp"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func TestThePageOnUpstreamsTestsNamesOurSpecsAndAddsUp(t *testing.T) {
	g, page := NewWithT(t), testkit.Read(t, "../../docs/upstream-tests.md")
	for _, id := range regexp.MustCompile("`([a-z]+/[a-z-]+)`").FindAllStringSubmatch(page, -1) {
		_, found := catalog.Find(id[1])
		g.Expect(found).To(BeTrue(), id[1])
	}
	sum := func(pattern string) (total int) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(page, -1) {
			count, _ := strconv.Atoi(match[1])
			total += count
		}
		return total
	}
	cases, covered, left := sum(`\| (\d+) \| \d+ \|`), sum(`\| \d+ \| (\d+) \|`), sum(`(?m)^\| (\d+) \|`)
	g.Expect(page).To(ContainSubstring("for %d of those %d cases", covered, cases))
	g.Expect(covered + left).To(Equal(cases))
}
