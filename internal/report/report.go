// Package report renders results as the files of a report folder. Each is a pure function of the results.
package report

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"

	"github.com/google/renameio/v2"

	"github.com/claimcheck/claimcheck/internal/results"
)

// PageName is the file in a report folder that a person opens.
const PageName = "index.html"

type format struct {
	name      string
	render    func(io.Writer, *matrix) error
	unstamped *regexp.Regexp
}

var formats = []format{
	{"junit.xml", renderJUnit, unstampedJUnit},
	{"summary.md", renderSummary, unstampedSummary},
	{"badge.svg", renderBadge, nil},
	{PageName, renderPage, unstampedPage},
}

// Write writes results.json, junit.xml, summary.md, badge.svg and index.html in dir, each of them atomically.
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
