package report

import (
	"regexp"
	"strings"

	"github.com/claimcheck/claimcheck/internal/results"
)

var (
	// Besides Markdown's own punctuation: GitHub's maths, and whatever could start a list or a heading.
	markdownSyntax = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~#$@]|^[-+=]")
	// GitHub makes links of bare addresses, and "1. " at the start of a line makes a list.
	markdownTriggers = regexp.MustCompile(`(?i)(www|^\d+)(\.\s|\)\s)|(www)(\.)|(:)(//)`)
	backticks        = regexp.MustCompile("`+")
)

// prose is the start of text as Markdown that shows just that text, in a list or a table.
func prose(text string) string {
	return escapeMarkdown(results.Brief(text))
}

func escapeMarkdown(line string) string {
	line = markdownSyntax.ReplaceAllString(line, `\$0`)
	return markdownTriggers.ReplaceAllString(line, `$1$3$5\$2$4$6`)
}

// code is text as a code span, fenced by more backticks than it holds. It is not for use in a table.
func code(text string) string {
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
