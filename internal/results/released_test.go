package results_test

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
)

// The sample is the reference report of 086427c, and is never edited.
func TestResultsOfTheReleaseOpenWhole(t *testing.T) {
	g := NewWithT(t)
	packed, err := gzip.NewReader(strings.NewReader(readFile(t, "testdata/released.json.gz")))
	noError(t, err)
	written, err := io.ReadAll(packed)
	noError(t, err)
	file, err := results.Load(writeFile(t, t.TempDir(), results.FileName, string(written)))
	noError(t, err)
	g.Expect(json.Marshal(file)).To(MatchJSON(written))
	g.Expect(results.Judge(file, false).Verdict).To(Equal(results.Conforms))
}
