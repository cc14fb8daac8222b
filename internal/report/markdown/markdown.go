// Package markdown writes text from users and clusters so that it stays text.
package markdown

import (
	"regexp"
	"strings"

	"github.com/claimcheck/claimcheck/internal/results"
)

var (
	// Besides Markdown's own punctuation: GitHub's maths, and whatever could start a list or a heading.
	syntax = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~#$@]|^[-+=]")
	// GitHub makes links of bare addresses, and "1. " at the start of a line makes a list.
	triggers  = regexp.MustCompile(`(?i)(www|^\d+)(\.\s|\)\s)|(www)(\.)|(:)(//)`)
	backticks = regexp.MustCompile("`+")
)

// Brief is the start of text as Markdown that shows just that text, in a list or a table.
func Brief(text string) string {
	return Text(results.Brief(text))
}

// Text is Brief for the whole of a text.
func Text(text string) string {
	line := syntax.ReplaceAllString(results.Printable(text), `\$0`)
	return triggers.ReplaceAllString(line, `$1$3$5\$2$4$6`)
}

// Code is text as a code span, fenced by more backticks than it holds. It is not for use in a table.
func Code(text string) string {
	text = results.Printable(text)
	longest := 0
	for _, run := range backticks.FindAllString(text, -1) {
		longest = max(longest, len(run))
	}
	if longest > 0 || text == "" {
		text = " " + text + " "
	}
	fence := strings.Repeat("`", longest+1)
	return fence + text + fence
}

// Row is a table's, of cells that are Markdown already.
func Row(cells ...string) string {
	return "| " + strings.Join(cells, " | ") + " |"
}
