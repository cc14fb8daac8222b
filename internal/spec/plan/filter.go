package plan

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2/types"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/sys/spelling"
)

var (
	labelRegexps = regexp.MustCompile(`/[^/]*/`)
	labelWords   = regexp.MustCompile(`[^&|!,()]+`)
)

// Select returns the specs that pass the filter: those that match its labels and, if it lists IDs or patterns, one of
// those, less the ones to skip. A slip of the keyboard would quietly test less, so an ID, a pattern or a label that
// matches nothing is an error, and so is an empty selection.
func Select(all []catalog.Spec, filter results.Filter) ([]catalog.Spec, error) {
	if err := CheckPatterns(all, slices.Concat(filter.Specs, filter.Skip)); err != nil {
		return nil, err
	}
	matches, err := parseLabels(filter.Labels, catalog.Labels(all))
	if err != nil {
		return nil, err
	}
	for _, pattern := range filter.Specs {
		if !slices.ContainsFunc(all, func(spec catalog.Spec) bool {
			return matching([]string{pattern}, spec.ID) != "" && matches(spec.Labels)
		}) {
			return nil, fmt.Errorf("the label filter %q excludes --spec %s; drop one of the two", filter.Labels, pattern)
		}
	}
	selected := slices.DeleteFunc(slices.Clone(all), func(spec catalog.Spec) bool {
		return !matches(spec.Labels) || len(filter.Specs) > 0 && matching(filter.Specs, spec.ID) == ""
	})
	if len(selected) == 0 {
		return nil, fmt.Errorf("no spec matches the label filter %q; `claimcheck list` shows each spec's labels", filter.Labels)
	}
	if selected = slices.DeleteFunc(selected, func(spec catalog.Spec) bool { return matching(filter.Skip, spec.ID) != "" }); len(selected) == 0 {
		return nil, fmt.Errorf("skipping %s leaves no spec to run", strings.Join(filter.Skip, ", "))
	}
	return selected, nil
}

// matching returns the first of the patterns that the ID matches, if any.
func matching(patterns []string, id string) string {
	for _, pattern := range patterns {
		if matches, _ := path.Match(pattern, id); matches {
			return pattern
		}
	}
	return ""
}

// CheckPatterns refuses an ID or a pattern that names no spec.
func CheckPatterns(all []catalog.Spec, patterns []string) error {
	var ids []string
	for _, spec := range all {
		ids = append(ids, spec.ID)
	}
	for _, pattern := range patterns {
		switch {
		case slices.ContainsFunc(ids, func(id string) bool { return matching([]string{pattern}, id) != "" }):
		case slices.Contains(catalog.Labels(all), pattern):
			return fmt.Errorf("%s is a label, not a spec; use --label-filter %[1]s", pattern)
		case strings.ContainsAny(pattern, "*?["):
			return fmt.Errorf("the pattern %q matches no spec; write it like 'expansion/*' or '*/secret-*'", pattern)
		default:
			return fmt.Errorf("unknown spec %q; the nearest is %s, and `claimcheck list` shows them all", pattern, spelling.Nearest(pattern, ids))
		}
	}
	return nil
}

func parseLabels(expression string, known []string) (types.LabelFilter, error) {
	expression = strings.TrimSpace(expression)
	matches, err := types.ParseLabelFilter(expression)
	if err != nil {
		// Ginkgo's own text has colour codes and a link to its manual.
		var syntax types.GinkgoError
		if errors.As(err, &syntax) {
			err = errors.New(syntax.Message[strings.LastIndex(syntax.Message, "\n")+1:])
		}
		return nil, fmt.Errorf("the label filter %q is not valid: %w Join labels with &&, ||, ! and brackets, as in 'core && !expansion'", expression, err)
	}
	for _, word := range labelWords.FindAllString(labelRegexps.ReplaceAllString(expression, ","), -1) {
		if word = strings.TrimSpace(word); word != "" && !slices.Contains(known, strings.ToLower(word)) {
			return nil, fmt.Errorf("no spec has the label %q; the labels are %s", word, strings.Join(known, ", "))
		}
	}
	return matches, nil
}

// Required returns the IDs of the selected specs that match a label expression, which may be empty.
func Required(all, selected []catalog.Spec, expression string) ([]string, error) {
	if strings.TrimSpace(expression) == "" {
		return nil, nil
	}
	matching, err := Select(all, results.Filter{Labels: expression})
	if err != nil {
		return nil, fmt.Errorf("--require: %w", err)
	}
	var ids []string
	for _, spec := range matching {
		if slices.ContainsFunc(selected, func(s catalog.Spec) bool { return s.ID == spec.ID }) {
			ids = append(ids, spec.ID)
		}
	}
	if len(ids) == 0 {
		return nil, fmt.Errorf("--require %q matches none of the selected specs; change it, or the selection", expression)
	}
	return ids, nil
}
