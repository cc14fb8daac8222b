package run

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
)

func TestEachSaveHasTheSecondsSoFar(t *testing.T) {
	var saved float64
	book := &ledger{file: results.File{Runs: make([]results.Run, 1)}, save: func(file results.File) { saved = file.Runs[0].Seconds }}
	entry{ledger: book, zero: time.Now().Add(-time.Hour)}.update(func(*results.Run) {})
	NewWithT(t).Expect(saved).To(BeNumerically(">=", 3600))
}
