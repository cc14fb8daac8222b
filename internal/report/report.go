// Package report renders results as the files of a report folder. Each is a pure function of the results.
package report

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/claimcheck/claimcheck/internal/results"
)

// PageName is the file in a report folder that a person opens.
const PageName = "index.html"

// earlierResults is where results that could not be replaced are put, out of the way of whatever reads the report.
const earlierResults = "results.earlier.json"

type format struct {
	name      string
	render    func(io.Writer, *matrix) error
	unstamped *regexp.Regexp
}

var formats = []format{
	{"junit.xml", renderJUnit, unstampedJUnit},
	{"summary.md", renderSummary, unstampedSummary},
	{PageName, renderPage, unstampedPage},
}

// Write writes results.json, junit.xml, summary.md and index.html in dir, each of them atomically.
// If it fails, it leaves no verdict there, or its error says where it had to.
func Write(dir string, f results.File) error {
	// The results go first, as the rest can be rendered again from them.
	err := results.Save(dir, f)
	m := newMatrix(f)
	for _, format := range formats {
		if err == nil {
			err = format.write(dir, m)
		}
	}
	if err != nil {
		return errors.Join(err, withdraw(dir, f, err))
	}
	return nil
}

func (f format) write(dir string, m *matrix) error {
	path := filepath.Join(dir, f.name)
	if err := f.checkReplaceable(dir); err != nil {
		return err
	}
	var content bytes.Buffer
	if err := f.render(&content, m); err != nil {
		return fmt.Errorf("rendering %s: %w", path, err)
	}
	content.WriteString(stamp(content.Bytes()))
	if err := renameio.WriteFile(path, content.Bytes(), 0o644); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// withdraw takes the verdict out of a report that could not be written.
// A full disk still lets files be removed or renamed, and a read-only folder lets them be overwritten.
func withdraw(dir string, f results.File, cause error) (failed error) {
	note := func(path string, err error) {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			failed = errors.Join(failed, fmt.Errorf("%s could not be withdrawn, and is not this run's verdict: %w", path, err))
		}
	}
	for _, format := range formats {
		if path := filepath.Join(dir, format.name); format.checkReplaceable(dir) == nil && os.Remove(path) != nil {
			note(path, os.Truncate(path, 0))
		}
	}
	f.Runs = slices.Clone(f.Runs)
	for i, run := range f.Runs {
		f.Runs[i].Errors = append(slices.Clone(run.Errors), "the report could not be written: "+cause.Error())
	}
	path := filepath.Join(dir, results.FileName)
	if _, err := os.Stat(path); results.Save(dir, f) != nil && err == nil && os.Rename(path, freeName(filepath.Join(dir, earlierResults))) != nil {
		note(path, results.SaveInPlace(dir, f))
	}
	return failed
}

func freeName(path string) string {
	for free, n := path, 2; ; free, n = fmt.Sprintf("%s.%d", path, n), n+1 {
		if _, err := os.Lstat(free); err != nil {
			return free
		}
	}
}
