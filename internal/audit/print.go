package audit

import (
	"fmt"
	"strings"

	"github.com/claimcheck/claimcheck/internal/report/markdown"
	"github.com/claimcheck/claimcheck/internal/results"
)

// passage is the findings of one trap, which is explained once.
type passage struct {
	heading string
	Trap
	objects, commands []string
}

func (r Report) passages() (passages []*passage) {
	byTrap, given := map[Trap]*passage{}, map[Trap]map[string]bool{}
	for _, f := range r.Findings {
		p := byTrap[f.Trap]
		if p == nil {
			p = &passage{heading: "Warning: " + f.Rule, Trap: f.Trap}
			if f.DataAtRisk {
				p.heading = "Data at risk: " + f.Rule
			}
			passages, byTrap[f.Trap], given[f.Trap] = append(passages, p), p, map[string]bool{}
		}
		var names []string
		for _, object := range f.Objects {
			names = append(names, object.String())
		}
		p.objects = append(p.objects, strings.Join(names, ", "))
		for _, command := range f.Commands {
			if !given[f.Trap][command] {
				p.commands, given[f.Trap][command] = append(p.commands, command), true
			}
		}
	}
	return passages
}

func (r Report) scope() string {
	scope := fmt.Sprintf("%s and %s in context %s, on Kubernetes %s", results.Plural(r.Volumes, "volume"), results.Plural(r.Claims, "claim"), r.Context, r.Kubernetes)
	if r.To != "" {
		scope += ", before an upgrade to " + r.To
	}
	return scope
}

func (r Report) conclusion() string {
	risks := 0
	for _, f := range r.Findings {
		risks += 1 - f.weight()
	}
	text := fmt.Sprintf("%s with data at risk and %s, from %s", results.Plural(risks, "finding"), results.Plural(len(r.Findings)-risks, "warning"), results.Plural(len(r.Checked), "rule"))
	if r.ExitCode() == 2 {
		return "Incomplete: " + text
	}
	return text
}

// caveats say what was not looked at.
func (r Report) caveats() (lines []string) {
	for _, o := range r.LeftOut {
		why := "it was ignored"
		if o.Forbidden != nil {
			why = "it needs permission to list " + strings.Join(o.Forbidden, ", ") + " in the whole cluster"
		}
		lines = append(lines, "The rule "+o.Rule+" was left out, since "+why+".")
	}
	return append(lines, r.Notes...)
}

// String is safe to print on a terminal.
func (r Report) String() string {
	var b strings.Builder
	lines := func(prefix string, texts ...string) {
		for _, text := range texts {
			b.WriteString(prefix + oneLine(text) + "\n")
		}
	}
	lines("Audit of ", r.scope())
	for _, p := range r.passages() {
		lines("\n", p.heading)
		lines("  - ", p.objects...)
		lines("  ", p.Outlook, p.Advice)
		lines("    ", p.commands...)
		lines("  Shown by the spec ", p.Spec)
	}
	lines("\n", r.conclusion())
	lines("  ", r.caveats()...)
	return b.String()
}

// Markdown is for a ticket or a job's summary.
func (r Report) Markdown() string {
	var b strings.Builder
	list := func(texts []string) {
		for _, text := range texts {
			b.WriteString("\n- " + markdown.Text(text))
		}
		if len(texts) > 0 {
			b.WriteString("\n")
		}
	}
	fmt.Fprintf(&b, "## Audit of %s\n\n**%s.**\n", markdown.Text(r.scope()), r.conclusion())
	list(r.caveats())
	for _, p := range r.passages() {
		fmt.Fprintf(&b, "\n### %s\n\n%s The spec %s shows it.\n", p.heading, markdown.Text(p.Outlook), markdown.Code(p.Spec))
		list(p.objects)
		// Each line starts with kubectl, so none can end the block.
		fmt.Fprintf(&b, "\n%s\n\n```sh\n", markdown.Text(p.Advice))
		for _, command := range p.commands {
			b.WriteString(oneLine(command) + "\n")
		}
		b.WriteString("```\n")
	}
	return b.String()
}

// oneLine keeps the spaces of a text, since a command's path may have several in a row.
func oneLine(text string) string {
	words := strings.Split(text, " ")
	for i, word := range words {
		words[i] = results.Printable(word)
	}
	return strings.Join(words, " ")
}
