package report

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/claimcheck/claimcheck/internal/results"
)

// earlierResults is where results that could not be replaced are put, out of the way of whatever reads the report.
const earlierResults = "results.earlier.json"

// withdraw takes the verdict out of a report that could not be written.
// A full disk still lets files be removed or renamed, and a read-only folder lets them be overwritten.
func withdraw(dir string, f results.File, cause error) (failed error) {
	failed = removeRendered(dir)
	f.Runs = slices.Clone(f.Runs)
	for i, run := range f.Runs {
		f.Runs[i].Errors = append(slices.Clone(run.Errors), "the report could not be written: "+cause.Error())
	}
	path := filepath.Join(dir, results.FileName)
	if _, err := os.Stat(path); results.Save(dir, f) != nil && err == nil && os.Rename(path, freeName(filepath.Join(dir, earlierResults))) != nil {
		failed = errors.Join(failed, notWithdrawn(path, results.SaveInPlace(dir, f)))
	}
	return failed
}

// SetAside is for a run that could not begin. It leaves no verdict in dir, and returns where the earlier results now are, if there were any.
func SetAside(dir string) (string, error) {
	path, aside := filepath.Join(dir, results.FileName), freeName(filepath.Join(dir, earlierResults))
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err := os.Rename(path, aside); err != nil {
		return "", notWithdrawn(path, err)
	}
	return aside, removeRendered(dir)
}

func removeRendered(dir string) (failed error) {
	for _, format := range formats {
		if path := filepath.Join(dir, format.name); format.checkReplaceable(dir) == nil && os.Remove(path) != nil {
			failed = errors.Join(failed, notWithdrawn(path, os.Truncate(path, 0)))
		}
	}
	return failed
}

func notWithdrawn(path string, err error) error {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return fmt.Errorf("%s could not be withdrawn, and is not this run's verdict: %w", path, err)
}

func freeName(path string) string {
	for free, n := path, 2; ; free, n = fmt.Sprintf("%s.%d", path, n), n+1 {
		if _, err := os.Lstat(free); err != nil {
			return free
		}
	}
}
