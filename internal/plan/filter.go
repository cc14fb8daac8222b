package plan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2/types"

	"github.com/claimcheck/claimcheck/internal/catalog"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/spelling"
)

var (
	labelRegexps = regexp.MustCompile(`/[^/]*/`)
	labelWords   = regexp.MustCompile(`[^&|!,()]+`)
)

// Select returns the specs that pass the filter: those that match its labels
// and, if it lists IDs, are listed. A slip of the keyboard would quietly test
// less, so an unknown ID or label is an error, and so is an empty selection.
func Select(all []catalog.Spec, filter results.Filter) ([]catalog.Spec, error) {
	var ids []string
	for _, spec := range all {
		ids = append(ids, spec.ID)
	}
	for _, id := range filter.Specs {
		if slices.Contains(catalog.Labels(all), id) {
			return nil, fmt.Errorf("%s is a label, not a spec; use --label-filter %[1]s", id)
		}
		if !slices.Contains(ids, id) {
			return nil, fmt.Errorf("unknown spec %q; the nearest is %s, and `claimcheck list` shows them all", id, spelling.Nearest(id, ids))
		}
	}
	matches, err := parseLabels(filter.Labels, catalog.Labels(all))
	if err != nil {
		return nil, err
	}
	var selected []catalog.Spec
	for _, spec := range all {
		listed := slices.Contains(filter.Specs, spec.ID)
		if listed && !matches(spec.Labels) {
			return nil, fmt.Errorf("the label filter %q excludes --spec %s; drop one of the two", filter.Labels, spec.ID)
		}
		if listed || len(filter.Specs) == 0 && matches(spec.Labels) {
			selected = append(selected, spec)
		}
	}
	if len(selected) == 0 {
		return nil, fmt.Errorf("no spec matches the label filter %q; `claimcheck list` shows each spec's labels", filter.Labels)
	}
	return selected, nil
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
