package diff

import (
	"strings"

	"github.com/claimcheck/claimcheck/internal/results"
)

var kindWords = map[Kind]string{
	Regression: "regression", Fix: "fix", BehaviourChange: "change of behaviour", CoverageChange: "change in what was tested", StillFailing: "no change",
}

// String is the account in plain words, safe to print on a terminal.
func (a Account) String() string {
	var b strings.Builder
	// line is the only way out for text from the results.
	line := func(depth int, label, text string) {
		if text != "" {
			b.WriteString(strings.Repeat("  ", depth) + label + results.Printable(text) + "\n")
		}
	}
	for _, c := range a.Comparisons {
		line(0, "", c.title())
		for _, text := range c.opening() {
			line(1, "", text)
		}
		for i, change := range c.Changes {
			b.WriteString("\n")
			line(1, "", c.headingAt(i))
			line(2, "", change.Title+" ("+kindWords[change.Kind]+")")
			line(3, "", change.Meaning)
			line(3, "To do: ", change.Action)
			for _, w := range change.Specs {
				line(3, "- ", w.ID+": "+w.headline())
				if w.Old.Observed != w.New.Observed {
					line(5, "before: ", w.Old.Observed)
					line(5, "after: ", w.New.Observed)
				}
				line(5, "reason: ", results.Brief(w.New.Reason))
			}
		}
		b.WriteString("\n")
	}
	line(0, "", a.conclusion())
	for _, gap := range a.Gaps {
		line(1, "", gap)
	}
	return b.String()
}

// headingAt is empty unless that change is the first under its heading.
func (c Chapter) headingAt(i int) string {
	if i > 0 && c.Changes[i-1].urgency() == c.Changes[i].urgency() {
		return ""
	}
	return headings[c.Changes[i].urgency()]
}

func (w Witness) headline() string {
	was, is := w.Old.mark(), w.New.mark()
	switch {
	case failing(w.Old.Outcome) && failing(w.New.Outcome):
		return "failed, and still fails"
	case was == is:
		return "was " + spelled(was) + " and still is, but something else was seen"
	case w.Old.Outcome == results.Passed && w.New.Outcome == results.Failed && was != results.Mark(results.Absent):
		return "passed, and now fails"
	}
	past, present := "was "+spelled(was), "is now "+spelled(is)
	if w.Old.Outcome == results.Failed {
		past = "failed"
	}
	if w.New.Outcome == results.Failed {
		present = "now fails"
	}
	return past + ", and " + present
}

func spelled(mark results.Mark) string { return strings.TrimSpace(mark.Symbol() + " " + mark.Words()) }
