package results_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/results/resultstest"
)

// Users keep results to compare against, so this file is never edited and must load in every release.
const firstSchemaSample = "testdata/schema-1.json"

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error %v lacks %q", err, part)
		}
	}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	noError(t, err)
	return string(data)
}

func writeFile(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	noError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	noError(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func TestFirstSchemaStillLoads(t *testing.T) {
	f, err := results.Load(firstSchemaSample)
	noError(t, err)
	if got := results.Judge(f, false).Tally(); got != "1 passed, 1 failed, 1 not-run" {
		t.Errorf("tally is %q", got)
	}
	if got := f.Runs[1].Specs[1].Observed; got != "the backend’s volume is gone" {
		t.Errorf("observed is %q", got)
	}
}

func TestLoadReadsFilesAsPeopleSaveThem(t *testing.T) {
	clean := readFile(t, firstSchemaSample)
	want, err := results.Load(firstSchemaSample)
	noError(t, err)
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		noError(t, err)
		return text
	}
	for name, content := range map[string]string{
		"byte order mark": "\ufeff" + clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16LE":        utf16(unicode.LittleEndian),
		"UTF-16BE":        utf16(unicode.BigEndian),
		"extra fields":    strings.ReplaceAll(clean, `"cleanedUp"`, `"later": {"a": [1]}, "cleanedUp"`),
	} {
		t.Run(name, func(t *testing.T) {
			got, err := results.Load(filepath.Dir(writeFile(t, t.TempDir(), results.FileName, content)))
			noError(t, err)
			if d := cmp.Diff(want, got); d != "" {
				t.Error(d)
			}
		})
	}
}

func TestLoadNamesTheFileTheCauseAndTheFix(t *testing.T) {
	clean := readFile(t, firstSchemaSample)
	edit := func(from, to string) string { return strings.Replace(clean, from, to, 1) }
	for _, c := range []struct{ name, content, cause, fix string }{
		{"empty", "", "is empty", "repeat the run"},
		{"blank", "\ufeff \r\n", "is empty", "repeat the run"},
		{"truncated", clean[:len(clean)/2], "is truncated", "copy the file again"},
		{"XML", "<testsuites/>", "not a claimcheck results file", "give a report folder"},
		{"array", "[]", "not a claimcheck results file", "give a report folder"},
		{"other JSON", `{"kind": "Pod"}`, "not a claimcheck results file", "give a report folder"},
		{"image manifest", `{"schemaVersion": 2, "layers": []}`, "schemaVersion 2", "give a report folder"},
		{"no runs", `{"schemaVersion": 1}`, "no list of runs", "give a report folder"},
		{"other runs", `{"schemaVersion": 1, "runs": [{"tool": {}}]}`, "run 1 names no kubernetes", "give a report folder"},
		{"newer", `{"schemaVersion": 2, "runs": {}}`, "schemaVersion 2 is newer", "upgrade claimcheck"},
		{"syntax", edit(`"runs": [`, `"runs": [,`), "line 3: not valid JSON", "copy the file again"},
		{"type", edit(`"v1.19"`, `1.19`), "line 5: runs.kubernetes cannot be a JSON number", "copy the file again"},
		{"time", edit("01T12", "01 12"), `startedAt "2026-03-01 12:00:00Z"`, "write it as"},
		{"concatenated", clean + clean, "more text after", "claimcheck report"},
		{"Windows-1252", edit("’", "\x92"), "neither UTF-8", "save the file as UTF-8"},
		{"outcome", edit(`"passed"`, `"fine"`), `unknown outcome "fine"`, "repeat the run"},
		{"no ID", edit(`"id": "expansion/online"`, `"id": ""`), "spec 1 has no id", "repeat the run"},
		{"duplicate", edit(`"id": "reclaim/csi-delete"`, `"id": "expansion/online"`), `duplicate spec "expansion/online"`, "repeat the run"},
		{"parent path", edit("evidence/events.txt", "a/../../b"), "inside the report folder", "repeat the run"},
		{"absolute path", edit("evidence/events.txt", "/b"), "inside the report folder", "repeat the run"},
		{"Windows path", edit("evidence/events.txt", `..\\b`), "inside the report folder", "repeat the run"},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := writeFile(t, t.TempDir(), "given.json", c.content)
			_, err := results.Load(path)
			wantError(t, err, path, c.cause, c.fix)
		})
	}
}

func TestLoadOfAFolderWithoutResults(t *testing.T) {
	dir := t.TempDir()
	_, err := results.Load(dir)
	wantError(t, err, filepath.Join(dir, results.FileName), "no such file", "give a report folder")
	if !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%v is not fs.ErrNotExist", err)
	}
}

func TestLoadRefusesAHugeFile(t *testing.T) {
	path := writeFile(t, t.TempDir(), results.FileName, "{")
	noError(t, os.Truncate(path, results.MaxFileSize+1))
	_, err := results.Load(path)
	wantError(t, err, path, "limit of 256 MiB")
}

func TestARunThatEndedEarlyCanBeLoaded(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "folder")
	noError(t, results.Save(dir, resultstest.File(results.Run{Errors: []string{"the cluster is unreachable"}})))
	_, err := results.Load(dir)
	noError(t, err)
}
