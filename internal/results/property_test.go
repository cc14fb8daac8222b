package results_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/results/resultstest"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func TestAnyTextSurvivesSaveAndLoad(t *testing.T) {
	dir := t.TempDir()
	testkit.Check(t, func(t *rapid.T) {
		want := file(resultstest.Everywhere(rapid.StringN(1, -1, -1).Draw(t, "text")))
		if err := results.Save(dir, want); err != nil {
			t.Fatal(err)
		}
		got, err := results.Load(dir)
		if d := cmp.Diff(want, got); d != "" {
			t.Fatal(err, d)
		}
	})
}

func TestAFileCutAnywhereIsCalledTruncated(t *testing.T) {
	dir, sample := t.TempDir(), strings.TrimSpace(readFile(t, firstSchemaSample))
	testkit.Check(t, func(rt *rapid.T) {
		length := rapid.IntRange(1, len(sample)-1).Draw(rt, "length")
		_, err := results.Load(writeFile(t, dir, results.FileName, sample[:length]))
		if err == nil || !strings.Contains(err.Error(), "is truncated") {
			rt.Fatal(err)
		}
	})
}

// anyRun draws from few versions and specs, so that runs often meet in a cell.
var anyRun = rapid.Custom(func(t *rapid.T) results.Run {
	version := rapid.SampledFrom([]string{"v1.25", "v1.25.16", "v1.29", "v1.29.4", "v1.29.10"}).Draw(t, "version")
	if strings.Count(version, ".") == 1 {
		r := unavailable(version, "a", "b")
		r.AllowUnavailable = rapid.Bool().Draw(t, "allowed")
		return r
	}
	r := run(version)
	outcomes := rapid.SampledFrom([]results.Outcome{results.Passed, results.Skipped, results.NotRun, results.Failed})
	for _, id := range rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), rapid.ID).Draw(t, "ids") {
		r.Specs = append(r.Specs, spec(id, outcomes.Draw(t, "outcome")))
	}
	r.Environment.Kernel = rapid.SampledFrom([]string{"6.1", "6.12", "6.18"}).Draw(t, "kernel")
	rapid.SampledFrom([]func(*results.Run){func(*results.Run) {}, unclean, broken}).Draw(t, "mishap")(&r)
	return r
})

func TestMergeProperties(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		runs := rapid.SliceOfN(anyRun, 1, 5).Draw(t, "runs")
		sources := asSources(runs...)
		merged, err := results.Merge(sources...)
		shuffled, shuffledErr := results.Merge(rapid.Permutation(sources).Draw(t, "order")...)
		if (err == nil) != (shuffledErr == nil) || outline(merged.File) != outline(shuffled.File) {
			t.Fatalf("the order matters:\n%s (%v)\n%s (%v)", outline(merged.File), err, outline(shuffled.File), shuffledErr)
		}
		if err != nil {
			return
		}

		again, err := results.Merge(append([]results.Source{{File: merged.File}}, sources...)...)
		if d := cmp.Diff(merged.File, again.File); d != "" {
			t.Fatalf("merging the sources into their own report changes it (%v):\n%s", err, d)
		}

		verdict := results.Judge(merged.File, false).Verdict
		if failed := results.Count(runs...)[results.Failed] > 0; failed != (verdict == results.Fails) {
			t.Fatalf("a source failed: %t, but the verdict is %v", failed, verdict)
		}
		if verdict == results.Conforms && slices.ContainsFunc(runs, func(r results.Run) bool { return !r.CleanedUp || r.Errors != nil }) {
			t.Fatal("an error or an unclean run was lost")
		}
	})
}
