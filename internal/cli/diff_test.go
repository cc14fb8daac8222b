package cli

import (
	"path/filepath"
	"testing"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/results/resultstest"
)

func TestDiffCommand(t *testing.T) {
	file := resultstest.Matrix(13)
	incomplete := resultsFolder(t, file.Runs...)
	file.ExcuseUnavailable()
	matrix := resultsFolder(t, file.Runs...)
	for _, c := range []commandCase{
		{"same", []string{matrix, filepath.Join(matrix, results.FileName)}, 0, "0 regressions, 0 fixes, 0 changes of behaviour, 1 still failing"},
		{"no verdict on the new", []string{matrix, incomplete}, 2, "in NEW, v1.19, v1.26, v1.27, v1.28: not run"},
		{"no verdict on the old", []string{incomplete, matrix}, 2, "No verdict"},
		{"a verdict on what is compared", []string{incomplete, incomplete, "--to=1.29"}, 0, "0 regressions"},
		{"upgrade", []string{matrix, matrix, "--from=1.25", "--to=1.29"}, 0, "the node-expand secret now reaches the driver"},
		{"regression", []string{matrix, matrix, "--from=1.21", "--to=1.22"}, 1, "expansion/online: passed, and now fails"},
		{"version not run", []string{matrix, matrix, "--from=1.19", "--to=1.29"}, 2, "nothing to compare"},
		{"no results", []string{matrix, t.TempDir()}, 2, "results.json: no such file"},
		{"one argument", []string{matrix}, 2, "claimcheck diff OLD NEW"},
	} {
		c.check(t, newDiffCommand())
	}
}
