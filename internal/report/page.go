package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"strings"

	"github.com/claimcheck/claimcheck/internal/results"
)

var (
	//go:embed page/index.html.tmpl
	pageSource string
	//go:embed page/style.css
	pageStyle string
	//go:embed page/script.js
	pageScript string

	pageTemplate = template.Must(template.New(PageName).Funcs(template.FuncMap{
		"brief":        results.Brief,
		"duration":     duration,
		"evidenceLink": evidenceLink,
		"symbol":       symbol,
	}).Parse(pageSource))
)

type page struct {
	*matrix
	Policy string
	Style  template.CSS
	Script template.JS
}

func renderPage(w io.Writer, m *matrix) error {
	// A browser drops the carriage returns of a Windows checkout before it checks the hashes.
	style, script := strings.ReplaceAll(pageStyle, "\r", ""), strings.ReplaceAll(pageScript, "\r", "")
	return pageTemplate.Execute(w, page{
		matrix: m,
		Policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; base-uri 'none'; form-action 'none'",
			hashSource(style), hashSource(script)),
		Style:  template.CSS(style),
		Script: template.JS(script),
	})
}

func hashSource(content string) string {
	digest := sha256.Sum256([]byte(content))
	return "'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'"
}

// evidenceLink is a URL within the report folder, or empty if there is no file to link to.
func evidenceLink(e results.Evidence) string {
	if !e.InFolder() {
		return ""
	}
	return (&url.URL{Path: "./" + e.Path}).String()
}

// Mark is the outcome whose symbol and colour stand for the verdict.
func (p page) Mark() results.Outcome {
	switch p.Verdict {
	case results.Conforms:
		return results.Passed
	case results.Fails:
		return results.Failed
	default:
		return results.NotRun
	}
}

// Wide reports whether the table needs its own scroll bars even on a large screen.
func (p page) Wide() bool {
	const columnsThatFit = 18
	return len(p.Columns) > columnsThatFit
}

// Narrow reports whether there is room to show each observation in its cell.
func (p page) Narrow() bool {
	return len(p.Columns) <= 2
}
