package report

import (
	"fmt"
	"html"
	"io"
	"unicode/utf8"

	"github.com/claimcheck/claimcheck/internal/results"
)

const badgeForm = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="20" role="img" aria-label="%[2]s">
<title>%[2]s</title>
<rect width="%[1]d" height="20" rx="3" fill="%[3]s"/>
<path d="M3 0H76V20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3" fill="#3c4654"/>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">
<text x="7" y="14" textLength="62">claimcheck</text>
<text x="83" y="14" textLength="%[4]d">%[5]s</text>
</g>
</svg>
`

var badgeColours = map[results.Verdict]string{results.Conforms: "#1a7f41", results.Fails: "#b3192b", results.NoVerdict: "#8a4212"}

func renderBadge(w io.Writer, m *matrix) error {
	const labelWidth, padding, letterWidth = 76, 7, 6.2
	text := m.badgeText()
	// The text is fitted to this width, whatever font the reader has.
	width := int(letterWidth * float64(utf8.RuneCountInString(text)))
	_, err := fmt.Fprintf(w, badgeForm, labelWidth+width+2*padding, html.EscapeString("claimcheck: "+text+". "+m.Scope()), badgeColours[m.Verdict], width, html.EscapeString(text))
	return err
}

// badgeText says how much a verdict rests on, since one spec is enough to conform. For a user's driver, only the specs that used it count.
func (m *matrix) badgeText() string {
	ran := m.ran()
	on := " on " + results.Plural(len(ran), "version")
	if len(ran) == 1 {
		on = " on " + results.Brief(ran[0].Title)
	}
	switch m.Verdict {
	case results.NoVerdict:
		return "no verdict"
	case results.Fails:
		return "fails " + results.Plural(m.count(func(c cell) bool { return c.Outcome == results.Failed }), "spec")
	}
	text := "conforms: " + results.Plural(m.count(func(c cell) bool {
		return c.Outcome.Executed() && c.Outcome != results.Accepted && (c.UsedDriver || !c.Column.UsersDriver)
	}), "spec") + on
	if n := m.count(func(c cell) bool { return c.Outcome == results.Accepted }); n > 0 {
		text += ", " + results.Plural(n, "failure") + " accepted"
	}
	return text
}
