package catalog

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/internal/versions"
)

const introduction = `# Behaviours

<!-- Written by "make docs" from the specs and kind-config/versions.yaml. Change those, not this page. -->

**Holds on** is where the description is true. On other versions the spec asserts what happens
instead, and says which in ~observed~. One that is about a feature gate does not apply elsewhere.
[Boundaries](#boundaries) says which of these versions were measured.
`

// Page is the catalogue in Markdown.
func Page(specs []Spec) string {
	var page strings.Builder
	page.WriteString(strings.ReplaceAll(introduction, "~", "`"))
	for i, spec := range specs {
		if i == 0 || specs[i-1].Subject() != spec.Subject() {
			fmt.Fprintf(&page, "\n## %s\n\n| Spec | Shows | Holds on | Labels | Upstream |\n|---|---|---|---|---|\n", spec.Subject())
		}
		var links []string
		for _, url := range spec.References {
			repository := path.Base(path.Dir(path.Dir(url)))
			links = append(links, fmt.Sprintf("[%s#%s](%s)", strings.TrimPrefix(repository, "kubernetes"), path.Base(url), url))
		}
		labels := slices.DeleteFunc(slices.Clone(spec.Labels), func(label string) bool { return label == spec.Subject() })
		row(&page, "`"+spec.ID+"`", strings.NewReplacer("$", `\$`, "_", `\_`).Replace(spec.Description), spec.holdsOn(), strings.Join(labels, ", "), strings.Join(links, " "))
	}

	var unseen []string
	for _, v := range versions.All() {
		if v.Basis == versions.Read {
			unseen = append(unseen, v.Minor)
		}
	}
	fmt.Fprintf(&page, "\n## Boundaries\n\nNo spec has run on %s. What is said of these versions is from upstream's source and release notes.\n", strings.Join(unseen, ", "))
	page.WriteString("\n| Feature or known issue | Versions | Measured |\n|---|---|---|\n")
	for _, feature := range versions.Features() {
		if feature.Measured() != "" {
			row(&page, string(feature), span(feature), feature.Measured())
		}
	}
	for _, issue := range versions.Issues() {
		row(&page, fmt.Sprintf("[%s](%s)", issue, issue.Reference()), issue.Range(), issue.Measured())
	}
	return page.String()
}

func row(page *strings.Builder, cells ...string) {
	for _, cell := range cells {
		page.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	page.WriteString("|\n")
}

func span(feature versions.Feature) string {
	return versions.Span(func(v versions.Version) bool { return v.Has(feature) })
}

func (s Spec) gatedOn(v versions.Version) bool {
	return v.HasBehindGate(s.Follows) && slices.Contains(s.Profile(v).Enable, s.Follows)
}

func (s Spec) holdsOn() string {
	switch {
	case s.NotCovered != "":
		return "not covered: " + s.NotCovered
	case s.Gate != "":
		return versions.Span(func(v versions.Version) bool { return v.HasBehindGate(s.Gate) })
	case s.Follows != "" && slices.ContainsFunc(versions.All(), s.gatedOn):
		return span(s.Follows) + "; behind a gate " + versions.Span(s.gatedOn)
	case s.Follows != "":
		return span(s.Follows)
	case s.Meets != "":
		return "all; a known issue " + s.Meets.Range()
	}
	return "all"
}
