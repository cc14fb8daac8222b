package driverconfig

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

const pageHead = `# Keys of a driver config

<!-- Written by "make docs". Change the tags in internal/config/driverconfig, not this page. -->

Every key is optional. [Driver config](driver-config.md) explains the file.

| Key | Says | If it is left out |
|---|---|---|
`

// quotedCode is how a tag, which cannot hold a backtick, writes code.
var quotedCode = regexp.MustCompile(`\B'([^' ]+)'\B`)

// Page is docs/config-keys.md. A field that has no tag "says" is described by those of its own fields.
func Page() string { return pageHead + rowsOf(reflect.TypeFor[Config](), "") }

func rowsOf(section reflect.Type, prefix string) (rows string) {
	for field := range section.Fields() {
		key, says := field.Tag.Get("yaml"), field.Tag.Get("says")
		if key == "-" {
			continue
		} else if says == "" {
			rows += rowsOf(field.Type, prefix+key+".")
			continue
		}
		name, inner := "`"+prefix+key+"`", field.Type
		if inner.Kind() == reflect.Slice && inner != reflect.TypeFor[Command]() {
			name, inner = name+", a list", inner.Elem()
		}
		if keys := slices.Sorted(maps.Keys(fieldsOf(inner))); inner.Kind() == reflect.Struct && keys[0] != "" {
			name += ", with `" + strings.Join(keys, "`, `") + "`"
		}
		rows += quotedCode.ReplaceAllString(fmt.Sprintf("| %s | %s | %s |\n", name, says, field.Tag.Get("absent")), "`$1`")
	}
	return rows
}
