package ops

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func TestAnAuditFindsExactlyTheLostRecordsAndTheLongestStall(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		g, ledger := NewWithT(t), Ledger{tag: "record1"}
		stalls := rapid.SliceOfN(rapid.IntRange(0, 9000), 2, 30).Draw(t, "hundredths of a second")
		var progress, found string
		var lost []int
		now := 100
		for number, stall := range stalls {
			now += 50 + stall
			progress += fmt.Sprintf("%d %d.%02d\n", number, now/100, now%100)
			ledger.take(strings.TrimSpace(progress[:rapid.IntRange(0, len(progress)).Draw(t, "read so far")]))
			if rapid.Bool().Draw(t, "lost") {
				lost = append(lost, number)
				found += fmt.Sprintf("record2 %d\n", number)
			} else {
				found += fmt.Sprintf("record1 %d\n", number)
			}
		}
		ledger.take(progress)
		audit := ledger.audit(found)
		g.Expect(audit.Records).To(Equal(len(stalls)))
		g.Expect(audit.Lost).To(Equal(lost))
		g.Expect(audit.Stall).To(Equal(time.Duration(slices.Max(stalls[1:])) * 10 * time.Millisecond))
		g.Expect(ledger.audit(found).Stall).To(BeZero(), "a stall counts for one audit")
	})
}
