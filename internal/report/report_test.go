package report

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/results/resultstest"
)

// markup is text that would break out of its place in HTML, Markdown or XML.
const markup = "<img src=x onerror=alert(1)></script>\"'&amp;]]> *a* _b_ `c` [d](e) ~~f~~ | \\| www.example.test https://example.test a@example.test #1"

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rendered writes the report, and returns one of its files.
func rendered(t *testing.T, f results.File, name string) string {
	t.Helper()
	dir := t.TempDir()
	noError(t, Write(dir, f))
	content, err := os.ReadFile(filepath.Join(dir, name))
	noError(t, err)
	return string(content)
}

func TestReportsDoNotDependOnTheOrderOfResults(t *testing.T) {
	reversed := resultstest.Matrix(6)
	slices.Reverse(reversed.Runs)
	for _, run := range reversed.Runs {
		slices.Reverse(run.Specs)
	}
	for _, format := range formats {
		if rendered(t, resultstest.Matrix(6), format.name) != rendered(t, reversed, format.name) {
			t.Errorf("%s differs", format.name)
		}
	}
}

func TestWriteLeavesItsFilesAndNoOther(t *testing.T) {
	for _, f := range []results.File{{}, resultstest.File(results.Run{}), resultstest.Matrix(1)} {
		dir := filepath.Join(t.TempDir(), "report")
		noError(t, Write(dir, f))
		entries, err := os.ReadDir(dir)
		noError(t, err)
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		if d := cmp.Diff([]string{"badge.svg", "index.html", "junit.xml", "results.json", "summary.md"}, names); d != "" {
			t.Error(d)
		}
	}
}

func TestEveryMarkHasItsOwnSymbolAndMeaning(t *testing.T) {
	var specs []results.Spec
	for _, outcome := range results.Outcomes[1:] {
		specs = append(specs, results.Spec{Outcome: outcome})
	}
	for _, behaviour := range results.Behaviours {
		specs = append(specs, results.Spec{Outcome: results.Passed, Behaviour: behaviour})
	}
	symbols := map[string]bool{"": true}
	for _, spec := range specs {
		mark := spec.Mark()
		if symbols[mark.Symbol()] || entryOf(mark).Mark != mark {
			t.Errorf("%s has no symbol or no entry of its own", mark)
		}
		symbols[mark.Symbol()] = true
	}
}

// BenchmarkReport does the work of claimcheck report. The time per run stays level if growth is linear.
func BenchmarkReport(b *testing.B) {
	for _, runs := range []int{20, 200} {
		b.Run(fmt.Sprintf("runs=%d", runs), func(b *testing.B) {
			in, out := b.TempDir(), b.TempDir()
			noError(b, results.Save(in, resultstest.Matrix(runs)))
			for b.Loop() {
				source, err := results.LoadSource(in)
				noError(b, err)
				merged, err := results.Merge(source)
				noError(b, err)
				noError(b, Write(out, merged.File))
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*runs), "ms/run")
		})
	}
}

func TestARemarkOnAPassShowsInEveryFormat(t *testing.T) {
	spec := resultstest.Spec("a/x", results.Passed)
	spec.Reason = "the vendor has the fix"
	for _, name := range []string{"index.html", "summary.md", "junit.xml"} {
		if text := rendered(t, resultstest.File(resultstest.Run("v1.29.4", spec)), name); !strings.Contains(text, "Remark") || !strings.Contains(text, spec.Reason) {
			t.Errorf("%s lacks the remark", name)
		}
	}
}
