package diff

import (
	"fmt"
	"strings"

	"github.com/claimcheck/claimcheck/internal/report/markdown"
)

// Markdown is the account for someone who has to decide on an upgrade. The specs come last in each change, for whoever wants the proof.
func (a Account) Markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "## What changes\n\n**%s.** These count specs.\n\n", a.conclusion())
	list := func(lines []string) {
		for _, text := range lines {
			b.WriteString("- " + markdown.Text(text) + "\n")
		}
		if len(lines) > 0 {
			b.WriteString("\n")
		}
	}
	list(a.Gaps)
	for _, c := range a.Comparisons {
		fmt.Fprintf(&b, "### %s\n\n", markdown.Text(c.title()))
		list(c.opening())
		for i, change := range c.Changes {
			if heading := c.headingAt(i); heading != "" {
				fmt.Fprintf(&b, "#### %s\n\n", heading)
			}
			fmt.Fprintf(&b, "##### %s (%s)\n\n%s\n\n", markdown.Text(change.Title), kindWords[change.Kind], markdown.Text(change.Meaning))
			if change.Action != "" {
				fmt.Fprintf(&b, "**To do:** %s\n\n", markdown.Text(change.Action))
			}
			b.WriteString("| Spec | Before | After |\n|---|---|---|\n")
			for _, w := range change.Specs {
				b.WriteString(markdown.Row(markdown.Text(w.ID), w.Old.cell(), w.New.cell()) + "\n")
			}
			b.WriteString("\n")
		}
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func (s Seen) cell() string {
	text := s.Observed
	if text == "" || failing(s.Outcome) {
		text = s.Reason
	}
	return strings.TrimSuffix(spelled(s.mark())+": "+markdown.Brief(text), ": ")
}
