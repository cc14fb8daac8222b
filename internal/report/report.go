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

	"github.com/google/renameio/v2"

	"github.com/claimcheck/claimcheck/internal/results"
)

// PageName is the file in a report folder that a person opens.
const PageName = "index.html"

var formats = []struct {
	name   string
	render func(io.Writer, *matrix) error
}{
	{"junit.xml", renderJUnit},
	{"summary.md", renderSummary},
	{PageName, renderPage},
}

// CheckFolder says whether Write would replace only an earlier report, and not, say, a web site's own index.html.
func CheckFolder(dir string) error {
	if _, err := results.Load(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, format := range formats {
		path := filepath.Join(dir, format.name)
		if text, err := os.ReadFile(path); err == nil && !bytes.Contains(text, []byte("claimcheck")) {
			return fmt.Errorf("%s is not claimcheck's, and the report would overwrite it", path)
		}
	}
	return nil
}

// Write writes results.json, junit.xml, summary.md and index.html in dir, each of them atomically.
func Write(dir string, f results.File) error {
	// The results go first, as the rest can be rendered again from them.
	if err := results.Save(dir, f); err != nil {
		return err
	}
	m := newMatrix(f)
	for _, format := range formats {
		path := filepath.Join(dir, format.name)
		var content bytes.Buffer
		if err := format.render(&content, m); err != nil {
			return fmt.Errorf("rendering %s: %w", path, err)
		}
		if err := renameio.WriteFile(path, content.Bytes(), 0o644); err != nil {
			return fmt.Errorf("writing %s: %w", path, err)
		}
	}
	return nil
}
