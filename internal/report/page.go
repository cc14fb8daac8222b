package report

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/claimcheck/claimcheck/internal/results"
)

//go:embed page
var pageFiles embed.FS

// pageTemplate is parsed on first use, which most of claimcheck's processes never come to.
var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("index.html.tmpl").Funcs(template.FuncMap{
		"address":      address,
		"bounds":       bounds,
		"brief":        results.Brief,
		"duration":     duration,
		"entry":        entryOf,
		"evidenceLink": evidenceLink,
		"expectation":  expectation,
		"plural":       results.Plural,
		"view":         view,
	}).ParseFS(pageFiles, "page/*.tmpl"))
})

type page struct {
	*matrix
	Policy string
	Style  template.CSS
	Script template.JS
}

func renderPage(w io.Writer, m *matrix) error {
	style, script := inline("style.css", "tables.css"), inline("view.js", "comparison.js", "details.js", "keyboard.js", "start.js")
	return pageTemplate().Execute(w, page{
		matrix: m,
		Policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; base-uri 'none'; form-action 'none'",
			hashSource(style), hashSource(script)),
		Style:  template.CSS(style),
		Script: template.JS(script),
	})
}

func inline(names ...string) (joined string) {
	for _, name := range names {
		text, err := pageFiles.ReadFile("page/" + name)
		if err != nil {
			panic(err)
		}
		joined += string(text)
	}
	// A browser drops the carriage returns of a Windows checkout before it checks the hashes.
	return strings.ReplaceAll(joined, "\r", "")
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

// view is the address of the page with these names and values, which view.js explains.
func view(pairs ...string) string {
	var settings []string
	for pair := range slices.Chunk(pairs, 2) {
		settings = append(settings, pair[0]+"="+strings.ReplaceAll(url.QueryEscape(pair[1]), "%2F", "/"))
	}
	return "#" + strings.Join(settings, "&")
}

// Link opens the cell. Without scripts it leads to the element whose ID is the Anchor.
func (c cell) Link() string   { return view("spec", c.Row.ID, "on", c.Column.Title) }
func (c cell) Anchor() string { return c.Link()[1:] }

// Link opens the column's environment.
func (c *column) Link() string   { return view("on", c.Title) }
func (c *column) Anchor() string { return c.Link()[1:] }

// Gist is the cell's result in a line.
func (c cell) Gist() string {
	if c.Outcome == results.Passed || c.Outcome == results.KnownIssue {
		return results.Brief(cmp.Or(c.Observed, c.Reason))
	}
	return results.Brief(c.Why())
}

// Headline is the first line of the reason.
func (c cell) Headline() string {
	line, _, _ := strings.Cut(c.Why(), "\n")
	return line
}

// Shifted reports whether the cell saw something else than the one before, although it has the same mark.
func (c cell) Shifted() bool { return c.Before != nil && c.Before.Mark() == c.Mark() }

// Searched is the text that a search looks through.
func (r *row) Searched() string {
	texts := slices.Concat([]string{r.ID, r.Description, r.Feature.Title, prefixed("feature:", r.Feature.Name)}, r.Labels)
	for _, c := range r.Cells {
		if c.Spec == nil || c.Column.NotRun() {
			continue
		}
		texts = append(texts, c.Observed, c.Reason)
		for _, need := range c.Needs {
			texts = append(texts, "needs:"+need)
		}
		for _, fact := range c.Facts {
			texts = append(texts, fact.Name, fact.Value)
		}
		for _, event := range c.Events {
			texts = append(texts, event.Reason, event.Message)
		}
		for _, call := range c.Calls {
			texts = append(texts, call.Method, call.Code, call.Message)
		}
	}
	slices.Sort(texts)
	return strings.Join(slices.Compact(texts), "\n")
}

// Mark is the one whose symbol and colour stand for the verdict.
func (p page) Mark() results.Mark {
	switch p.Verdict {
	case results.Conforms:
		return present
	case results.Fails:
		return failed
	default:
		return notRun
	}
}

// Findings leaves the excused versions to the section on what was not tested.
func (p page) Findings() []string {
	return filter(p.matrix.Findings(), func(text string) bool { return !slices.Contains(p.Excused, text) })
}

// IdleCount is the number of versions that did not run.
func (p page) IdleCount() int { return len(p.Columns) - len(p.ran()) }

// AboutADriver reports whether the reader has come for the scorecard, more than for Kubernetes's features.
func (p page) AboutADriver() bool {
	return slices.ContainsFunc(p.Columns, func(c *column) bool { return c.UsersDriver })
}

// Wide reports whether the tables need their own scroll bars even on a large screen.
func (p page) Wide() bool {
	const columnsThatFit = 21
	return len(p.Columns) > columnsThatFit
}

// Narrow reports whether there is room to show each observation in its cell.
func (p page) Narrow() bool {
	return len(p.Columns) <= 2
}
