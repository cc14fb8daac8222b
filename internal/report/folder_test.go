package report

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/results/resultstest"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

var conforming = resultstest.File(resultstest.Run("v1.29.4", resultstest.Spec("a/x", results.Passed)))

func TestOnlyAFileAsClaimcheckWroteItIsReplaced(t *testing.T) {
	for _, format := range formats {
		ours := rendered(t, conforming, format.name)
		released := ours
		if format.unstamped != nil {
			released = testkit.Read(t, "testdata", "unstamped", format.name)
		}
		for text, replaced := range map[string]bool{
			ours: true, released: true, "": true, strings.ReplaceAll(ours, "\n", "\r\n"): true,
			"How we use claimcheck\n": false, ours + "Our notes\n": false, strings.Replace(ours, "a/x", "a/y", 1) + " ": false,
			strings.Replace(ours, "1.29", "1.30", 1): false, released + "Our notes\n": false, "Our notes\n" + released: false,
		} {
			g, dir := NewWithT(t), t.TempDir()
			g.Expect(Write(dir, conforming)).To(Succeed())
			path := testkit.Write(t, dir, format.name, text)
			if replaced {
				g.Expect(errors.Join(CheckFolder(dir), Write(dir, conforming))).To(Succeed())
				continue
			}
			g.Expect([]error{CheckFolder(dir), Write(dir, conforming)}).To(HaveEach(testkit.FailSaying(path)))
			g.Expect(testkit.Read(t, path)).To(Equal(text))
		}
	}
}

func TestALinkIsNotReplaced(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.Symlink("elsewhere", filepath.Join(dir, PageName))).To(Succeed())
	g.Expect(CheckFolder(dir)).To(testkit.FailSaying(PageName))
}

func TestAReportThatCannotBeWrittenInFullHasNoVerdict(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(Write(dir, conforming)).To(Succeed())
	testkit.Write(t, dir, PageName, "put here while the run lasted")
	g.Expect(Write(dir, conforming)).NotTo(Succeed())

	saved, err := results.Load(dir)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(results.Judge(saved, false).Reasons).To(ConsistOf(ContainSubstring("could not be written")))
	g.Expect(filepath.Join(dir, "summary.md")).NotTo(BeAnExistingFile())
	g.Expect(filepath.Join(dir, "junit.xml")).NotTo(BeAnExistingFile())
}
