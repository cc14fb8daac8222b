package results_test

import (
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/results/resultstest"
)

func publishedSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile("../../docs/results.schema.json")
	noError(t, err)
	return schema
}

func validateAgainst(t *testing.T, schema *jsonschema.Schema, content string) error {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(content))
	noError(t, err)
	return schema.Validate(document)
}

func TestSavedFilesMatchTheSchema(t *testing.T) {
	schema := publishedSchema(t)
	for name, f := range map[string]results.File{
		"no runs":     {},
		"empty run":   resultstest.File(results.Run{}),
		"every field": resultstest.File(resultstest.Everywhere("text")),
		"matrix":      results.WithLostVersions(resultstest.Matrix(6), []string{"1.30"}),
	} {
		dir := t.TempDir()
		noError(t, results.Save(dir, f))
		if err := validateAgainst(t, schema, readFile(t, filepath.Join(dir, results.FileName))); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheReferenceMatchesTheSchema(t *testing.T) {
	noError(t, validateAgainst(t, publishedSchema(t), readFile(t, "../../docs/reference/"+results.FileName)))
}

func TestSchemaRejectsWhatLoadRejects(t *testing.T) {
	schema, sample := publishedSchema(t), readFile(t, firstSchemaSample)
	noError(t, validateAgainst(t, schema, sample))
	for from, to := range map[string]string{`"passed"`: `"fine"`, "evidence/": "../", `"schemaVersion": 1`: `"schemaVersion": 2`} {
		if validateAgainst(t, schema, strings.Replace(sample, from, to, 1)) == nil {
			t.Errorf("the schema accepts %s", to)
		}
	}
}

func TestSchemaMatchesTheGoTypes(t *testing.T) {
	compareWithSchema(t, "results", reflect.TypeFor[results.File](), publishedSchema(t))
}

func compareWithSchema(t *testing.T, path string, goType reflect.Type, schema *jsonschema.Schema) {
	if schema.Ref != nil {
		schema = schema.Ref
	}
	same := func(what string, inGo, inSchema []string) {
		if d := cmp.Diff(inGo, inSchema, cmpopts.SortSlices(strings.Compare), cmpopts.EquateEmpty()); d != "" {
			t.Fatalf("%s: the %s differ (-Go +schema):\n%s", path, what, d)
		}
	}
	kind := goType.Kind()
	if goType == reflect.TypeFor[time.Time]() {
		kind = reflect.String
	}
	jsonTypes := map[reflect.Kind]string{
		reflect.Struct: "object", reflect.Slice: "array", reflect.String: "string",
		reflect.Bool: "boolean", reflect.Int: "integer", reflect.Float64: "number",
	}
	same("types", []string{jsonTypes[kind]}, schema.Types.ToStrings())

	switch {
	case goType == reflect.TypeFor[results.Outcome]():
		var inGo, inSchema []string
		for _, outcome := range results.Outcomes {
			inGo = append(inGo, string(outcome))
		}
		for _, value := range schema.Enum.Values {
			inSchema = append(inSchema, value.(string))
		}
		same("outcomes", inGo, inSchema)
	case kind == reflect.Slice:
		compareWithSchema(t, path+"[]", goType.Elem(), schema.Items2020)
	case kind == reflect.Struct:
		fields := map[string]reflect.Type{}
		var required []string
		for field := range goType.Fields() {
			name, _, optional := strings.Cut(field.Tag.Get("json"), ",omit")
			if name == "-" {
				continue
			}
			fields[name] = field.Type
			if !optional {
				required = append(required, name)
			}
		}
		same("fields", slices.Collect(maps.Keys(fields)), slices.Collect(maps.Keys(schema.Properties)))
		same("required fields", required, schema.Required)
		for name, fieldType := range fields {
			compareWithSchema(t, path+"."+name, fieldType, schema.Properties[name])
		}
	}
}
