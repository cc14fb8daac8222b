package diff

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/claimcheck/claimcheck/internal/results"
)

var headings = [...]string{
	Regression:      "Regressions",
	Fix:             "Fixes",
	BehaviourChange: "Changes of behaviour",
	CoverageChange:  "Changes in what was tested",
	StillFailing:    "Still failing",
}

// String is the diff in plain words, safe to print on a terminal.
func (d Diff) String() string {
	var p printer
	for _, c := range d {
		p.comparison(c)
		p.WriteString("\n")
	}
	fixes := fmt.Sprintf("%d fixes", d.Count(Fix))
	if d.Count(Fix) == 1 {
		fixes = "1 fix"
	}
	tally := fmt.Sprintf("%s, %s, %s of behaviour",
		results.Plural(d.Count(Regression), "regression"), fixes, results.Plural(d.Count(BehaviourChange), "change"))
	if n := d.Count(StillFailing); n > 0 {
		tally += fmt.Sprintf(", %d still failing", n)
	}
	gaps := d.Gaps()
	if len(gaps) > 0 {
		tally = "No verdict on the whole. In what could be compared: " + tally
	}
	p.line(0, tally)
	for _, gap := range gaps {
		p.line(1, gap)
	}
	return p.String()
}

type printer struct{ strings.Builder }

// line is the only way out for text from the results.
func (p *printer) line(depth int, text string) {
	p.WriteString(strings.Repeat("  ", depth) + results.Printable(text) + "\n")
}

func (p *printer) comparison(c Comparison) {
	lost := results.Plural(len(c.ofKind(Regression)), "regression")
	switch {
	case c.New == nil:
		p.line(0, "Kubernetes "+c.Old.Kubernetes)
		p.line(1, fmt.Sprintf("The new results lack this version, which had %s: %s.", results.Count(*c.Old), lost))
		return
	case c.Old == nil:
		p.line(0, "Kubernetes "+c.New.Kubernetes)
		p.line(1, fmt.Sprintf("Only the new results have this version: %s.", results.Count(*c.New)))
		p.section(c, Regression)
		return
	case c.Old.Kubernetes == c.New.Kubernetes:
		p.line(0, "Kubernetes "+c.New.Kubernetes)
	default:
		p.line(0, fmt.Sprintf("Kubernetes %s to %s", c.Old.Kubernetes, c.New.Kubernetes))
	}

	if why := whyNotRun(c.New); why != "" {
		p.line(1, fmt.Sprintf("Not run in the new results (%s): %s.", why, lost))
		return
	}
	if why := whyNotRun(c.Old); why != "" {
		p.line(1, fmt.Sprintf("Not run in the old results (%s). Now: %s.", why, results.Count(*c.New)))
		p.section(c, Regression)
		return
	}
	p.setting("driver", c.Old.Driver, c.New.Driver)
	p.setting("seeded fault", c.Old.Fault, c.New.Fault)
	if len(c.Differences) == 0 {
		p.line(1, "No differences.")
	}
	for kind := range headings {
		p.section(c, Kind(kind))
	}
}

func whyNotRun(run *results.Run) string {
	if results.Count(*run).Executed() > 0 {
		return ""
	}
	return results.Brief(cmp.Or(run.Unavailable, strings.Join(run.Errors, "\n")))
}

func (p *printer) setting(name, was, is string) {
	if was != is {
		p.line(1, fmt.Sprintf("The %s was %s, and is now %s.", name, cmp.Or(was, "none"), cmp.Or(is, "none")))
	}
}

func (p *printer) section(c Comparison, kind Kind) {
	differences := c.ofKind(kind)
	if len(differences) > 0 {
		p.line(1, headings[kind])
	}
	for _, d := range differences {
		p.line(2, d.ID+": "+d.headline())
		if d.Old.Observed != d.New.Observed {
			p.detail("before", d.Old.Observed)
			p.detail("after", d.New.Observed)
		}
		p.detail("reason", results.Brief(d.New.Reason))
	}
}

func (p *printer) detail(name, text string) {
	if text != "" {
		p.line(3, name+": "+text)
	}
}

func (d Difference) headline() string {
	was, is := d.Old.Outcome, d.New.Outcome
	switch {
	case d.Kind == StillFailing:
		return "failed, and still fails"
	case was != is:
		return past(was) + ", and " + present(is)
	}
	if sentence, ok := describeChange(d.Old.Observed, d.New.Observed); ok {
		return sentence
	}
	return "the behaviour has changed"
}

func past(o results.Outcome) string {
	switch o {
	case results.Passed, results.Failed:
		return string(o)
	case results.KnownIssue:
		return "was a known issue"
	default:
		return "was " + strings.ReplaceAll(string(o), "-", " ")
	}
}

func present(o results.Outcome) string {
	switch o {
	case results.Passed:
		return "now passes"
	case results.Failed:
		return "now fails"
	case results.KnownIssue:
		return "is now a known issue"
	default:
		return "is now " + strings.ReplaceAll(string(o), "-", " ")
	}
}
