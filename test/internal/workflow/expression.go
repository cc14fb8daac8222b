package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// values are what expressions can name, such as inputs.kubernetes. False is the empty text.
type values map[string]string

var (
	embedded  = regexp.MustCompile(`\$\{\{(.*?)\}\}`)
	literal   = regexp.MustCompile(`^'([^']*)'$`)
	formatted = regexp.MustCompile(`^format\('([^']*)', (.+)\)$`)
	fromJSON  = regexp.MustCompile(`^fromJSON\((.+)\)$`)
)

func (v values) expand(text string) (expanded string, failed error) {
	expanded = embedded.ReplaceAllStringFunc(text, func(match string) string {
		value, err := v.evaluate(embedded.FindStringSubmatch(match)[1])
		failed = errors.Join(failed, err)
		return value
	})
	return expanded, failed
}

func (v values) expandAll(texts map[string]string) (expanded map[string]string, failed error) {
	expanded = map[string]string{}
	for key, text := range texts {
		var err error
		expanded[key], err = v.expand(text)
		failed = errors.Join(failed, err)
	}
	return expanded, failed
}

func (v values) evaluate(expression string) (string, error) {
	expression = strings.TrimSpace(expression)
	for _, operator := range []string{"||", "&&", "=="} {
		left, right, found := strings.Cut(expression, operator)
		if !found {
			continue
		}
		a, errA := v.evaluate(left)
		b, errB := v.evaluate(right)
		switch err := errors.Join(errA, errB); {
		case err != nil || operator == "||":
			return cmp.Or(a, b), err
		case operator == "&&" && a != "":
			return b, nil
		case operator == "==" && a == b:
			return "true", nil
		}
		return "", nil
	}
	if match := literal.FindStringSubmatch(expression); match != nil {
		return match[1], nil
	} else if match := fromJSON.FindStringSubmatch(expression); match != nil {
		return v.evaluate(match[1])
	} else if match := formatted.FindStringSubmatch(expression); match != nil {
		argument, err := v.evaluate(match[2])
		return strings.ReplaceAll(match[1], "{0}", argument), err
	} else if value, known := v[expression]; known {
		return value, nil
	}
	return "", fmt.Errorf("the expression %q is unknown here", expression)
}

// allows reports whether a step or a job with this condition runs.
func (v values) allows(condition string, afterFailure bool) (bool, error) {
	switch condition = strings.TrimSpace(embedded.ReplaceAllString(condition, "$1")); condition {
	case "always()", "!cancelled()":
		return true, nil
	case "":
		return !afterFailure, nil
	}
	value, err := v.evaluate(condition)
	return value != "" && !afterFailure, err
}
