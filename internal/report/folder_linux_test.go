package report

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/results/resultstest"
)

func TestAFullDiskKeepsNoEarlierVerdictAndLosesNoResults(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "size=256k"); err != nil {
		t.Skip("a small disk needs root:", err)
	}
	t.Cleanup(func() { g.Expect(unix.Unmount(dir, 0)).To(Succeed()) })
	g.Expect(Write(dir, conforming)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, "filler"), make([]byte, 1<<20), 0o644)).To(MatchError(unix.ENOSPC))

	g.Expect(Write(dir, resultstest.Matrix(13))).To(MatchError(unix.ENOSPC))
	g.Expect(os.ReadDir(dir)).To(ConsistOf(HaveField("Name()", "filler"), HaveField("Name()", earlierResults)))
	g.Expect(results.Load(filepath.Join(dir, earlierResults))).To(HaveField("Runs", HaveLen(1)))
}
