package cli

import (
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/report/diff"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/results/resultstest"
)

func TestDiffCommand(t *testing.T) {
	file := resultstest.Matrix(13)
	incomplete := resultsFolder(t, file.Runs...)
	file.ExcuseUnavailable()
	matrix := resultsFolder(t, file.Runs...)
	released := releasedResults(t)
	for _, c := range []commandCase{
		{"same", []string{matrix, filepath.Join(matrix, results.FileName)}, 0, "0 regressions, 0 fixes, 0 changes of behaviour, 1 still failing"},
		{"no verdict on the new", []string{matrix, incomplete}, 2, "in NEW, v1.19, v1.26, v1.27, v1.28: not run"},
		{"no verdict on the old", []string{incomplete, matrix}, 2, "No verdict"},
		{"a verdict on what is compared", []string{incomplete, incomplete, "--to=1.29"}, 0, "0 regressions"},
		{"upgrade", []string{matrix, matrix, "--from=1.25", "--to=1.29"}, 0, "To do: Copy the data of old ones."},
		{"results of the release", []string{released, released, "--from=1.25", "--to=1.29"}, 0, "node-expand secret now reaches the driver, but only for volumes that are provisioned from now on"},
		{"markdown", []string{matrix, matrix, "--from=1.25", "--to=1.29", "-o", "markdown"}, 0, "**To do:** Copy the data of old ones."},
		{"json", []string{matrix, matrix, "--from=1.21", "--to=1.22", "--output=json"}, 1, `"kind": "regression"`},
		{"unknown format", []string{matrix, matrix, "--output=pdf"}, 2, "markdown"},
		{"to a version not run", []string{matrix, matrix, "--from=1.25", "--to=1.26"}, 2, "v1.26 was not run"},
		{"neither version run", []string{matrix, matrix, "--from=1.26", "--to=1.27"}, 2, "nothing to compare"},
		{"regression", []string{matrix, matrix, "--from=1.21", "--to=1.22"}, 1, "expansion/online: passed, and now fails"},
		{"version not run", []string{matrix, matrix, "--from=1.19", "--to=1.29"}, 2, "nothing to compare"},
		{"no results", []string{matrix, t.TempDir()}, 2, "results.json: no such file"},
		{"one argument", []string{matrix}, 2, "claimcheck diff OLD NEW"},
	} {
		c.check(t, newDiffCommand())
	}
}

func TestEveryChangeBetweenTheReferencesVersionsSaysWhatItMeans(t *testing.T) {
	g := NewWithT(t)
	source, err := loadResults(referenceReport)
	g.Expect(err).NotTo(HaveOccurred())
	ran := slices.DeleteFunc(slices.Clone(source.File.Runs), func(run results.Run) bool { return run.Unavailable != "" })
	for i, run := range ran[1:] {
		d, err := diff.Compare(diff.Side{Source: source, Version: ran[i].Minor()}, diff.Side{Source: source, Version: run.Minor()})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(d.Account().String()).NotTo(ContainSubstring("Nothing says what this means"), "give the spec a Follows or an OnChange")
	}
}
