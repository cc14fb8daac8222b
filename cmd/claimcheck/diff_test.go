package main

import (
	"path/filepath"
	"testing"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/results/resultstest"
)

func TestDiffCommand(t *testing.T) {
	matrix := resultsFolder(t, resultstest.Matrix(13).Runs...)
	for _, c := range []commandCase{
		{"same", []string{matrix, filepath.Join(matrix, results.FileName)}, 0, "0 regressions, 0 fixes, 0 changes of behaviour, 1 still failing"},
		{"upgrade", []string{matrix, matrix, "--from=1.25", "--to=1.29"}, 0, "the node-expand secret now reaches the driver"},
		{"regression", []string{matrix, matrix, "--from=1.21", "--to=1.22"}, 1, "expansion/online: passed, and now fails"},
		{"version not run", []string{matrix, matrix, "--from=1.19", "--to=1.29"}, 2, "nothing to compare"},
		{"no results", []string{matrix, t.TempDir()}, 2, "results.json: no such file"},
		{"one argument", []string{matrix}, 2, "claimcheck diff OLD NEW"},
	} {
		c.check(t, newDiffCommand())
	}
}
