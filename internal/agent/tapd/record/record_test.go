package record_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/agent/tapd/record"
	"github.com/claimcheck/claimcheck/internal/tap"
)

func TestARecordKeepsItsBoundOutlastsItsProcessAndOwnsUpToALoss(t *testing.T) {
	const bound, many = 4 << 10, 200
	g, dir, start := NewWithT(t), t.TempDir(), time.Unix(1_700_000_000, 0)
	query := tap.Query{Subjects: tap.Subjects{IDs: []string{"ours"}}}
	for i := range many {
		r, err := record.Open(dir, bound)
		g.Expect(err).To(Succeed())
		call := tap.Call{Began: start.Add(time.Duration(i) * time.Second), Volume: "ours", Code: tap.OK}
		r.Begin(call)(call)
		g.Expect(r.Close()).To(Succeed())

		page := r.Find(query)
		g.Expect(page.Calls[len(page.Calls)-1].Began).To(BeTemporally("==", call.Began))
		if len(page.Calls) == i+1 {
			g.Expect(page.CompleteSince).To(BeZero())
		} else {
			g.Expect(page.Calls).To(HaveLen(1+int(call.Began.Sub(page.CompleteSince).Seconds())), "every call since then should be there")
		}
		files, _ := filepath.Glob(filepath.Join(dir, "*"))
		size := 0
		for _, file := range files {
			text, _ := os.ReadFile(file)
			size += len(text)
		}
		g.Expect(size).To(BeNumerically("<=", bound))
	}
}
