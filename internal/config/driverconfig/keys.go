package driverconfig

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/claimcheck/claimcheck/internal/sys/spelling"
)

// keyChecker compares a document with the type that it will be decoded into, to say where they differ in the user's terms.
type keyChecker struct {
	// lenient is for a format that others extend: case is ignored, and an unknown or a repeated key is only a warning.
	lenient  bool
	warnings []string
}

// keyed is a map with known keys.
type keyed interface{ keys() []string }

func (k *keyChecker) check(node *yaml.Node, into reflect.Type, name string) error {
	if node.Alias != nil {
		node = node.Alias
	}
	if into.Kind() == reflect.Pointer {
		into = into.Elem()
	}
	if strings.ContainsRune(node.Value, utf8.RuneError) {
		return fmt.Errorf("line %d: %s is not in UTF-8; save the file as that", node.Line, name)
	}
	_, decodesItself := reflect.New(into).Interface().(yaml.Unmarshaler)
	if node.Tag == "!!null" || decodesItself || into == reflect.TypeFor[yaml.Node]() {
		return nil
	}
	mismatch := func(wanted string) error {
		return fmt.Errorf("line %d: %s takes %s, not %s", node.Line, name, wanted, quote(node))
	}
	switch kind := into.Kind(); {
	case kind == reflect.Struct || kind == reflect.Map:
		if node.Kind != yaml.MappingNode {
			return mismatch("indented keys")
		}
		return k.checkSection(node, into, name)
	case kind == reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			return mismatch("a list")
		}
		var problems []error
		for _, item := range node.Content {
			problems = append(problems, k.check(item, into.Elem(), name))
		}
		return errors.Join(problems...)
	case node.Kind != yaml.ScalarNode:
		return mismatch("one value")
	case kind != reflect.String && node.Tag != "!!int":
		return mismatch("a whole number")
	case strings.IndexAny(node.Value, "“”‘’") == 0:
		return mismatch("straight quotes")
	}
	return nil
}

func fieldsOf(section reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	if known, ok := reflect.Zero(section).Interface().(keyed); ok {
		for _, key := range known.keys() {
			fields[key] = section.Elem()
		}
	} else if section.Kind() == reflect.Struct {
		for field := range section.Fields() {
			if key := field.Tag.Get("yaml"); key != "-" {
				fields[key] = field.Type
			}
		}
	}
	return fields
}

func (k *keyChecker) checkSection(node *yaml.Node, into reflect.Type, name string) error {
	if k.lenient {
		k.dropOverridden(node)
	}
	fields := fieldsOf(into)
	if len(fields) == 0 {
		return nil
	}
	valid := slices.Sorted(maps.Keys(fields))
	var problems []error
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		nearest := spelling.Nearest(key.Value, valid)
		switch {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			problems = append(problems, k.check(value, reflect.SliceOf(into), name))
		case key.Tag == "!!merge":
			problems = append(problems, k.check(value, into, name))
		case key.Value == nearest || k.lenient && strings.EqualFold(key.Value, nearest):
			key.Value = nearest
			problems = append(problems, k.check(value, fields[nearest], strings.TrimPrefix(name+"."+nearest, ".")))
		case k.lenient:
			warning := fmt.Sprintf("line %d: the key %s is unknown, and has no effect", key.Line, quote(key))
			if spelling.Resembles(key.Value, nearest) {
				warning += "; the nearest valid key is " + nearest
			}
			k.warnings = append(k.warnings, warning)
		default:
			problems = append(problems, fmt.Errorf("line %d: unknown key %s; the nearest valid key is %s", key.Line, quote(key), nearest))
		}
	}
	return errors.Join(problems...)
}

// dropOverridden keeps the last value of a key that is given twice, as upstream does.
func (k *keyChecker) dropOverridden(section *yaml.Node) {
	pairs := slices.Collect(slices.Chunk(section.Content, 2))
	section.Content = nil
	for i, pair := range pairs {
		if slices.ContainsFunc(pairs[i+1:], func(later []*yaml.Node) bool { return later[0].Value == pair[0].Value }) {
			k.warnings = append(k.warnings, fmt.Sprintf("line %d: the key %s is given again below, and has no effect here", pair[0].Line, quote(pair[0])))
		} else {
			section.Content = append(section.Content, pair...)
		}
	}
}

func decode[T Config | upstream](root *yaml.Node, into *T, lenient bool) (warnings []string, err error) {
	checker := keyChecker{lenient: lenient}
	if err := checker.check(root, reflect.TypeFor[T](), ""); err != nil {
		return nil, err
	}
	err = root.Decode(into)
	if mismatches := new(yaml.TypeError); errors.As(err, &mismatches) {
		err = errors.New(strings.Join(mismatches.Errors, "\n"))
	}
	return checker.warnings, err
}
