package report

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/results/resultstest"
)

func TestSummaryOfAMatrix(t *testing.T) {
	summary := rendered(t, resultstest.Matrix(18), "summary.md")
	for _, want := range []string{
		"## claimcheck: Fails\n",
		"90 specs on 14 of 18 Kubernetes versions from 1.17 to 1.34",
		"- v1.19, v1.26, v1.27, v1.28: not run: no node image can be had on this host\n",
		"- `expansion/online` on v1.22.18: waited 2m0s for the claim to reach 5Gi\n  - While changing the claim\n  - Rerun: `claimcheck run",
		"| v1.19 | **Not run:** no node image",
		"**89 passed, 1 failed, 1 known-issue, 1 not-applicable, 1 not-covered.**",
		"- Kubernetes 1.19, 1.26 to 1.28, not run: no node image can be had on this host\n- `cloud/disk`, not covered: it needs a real cloud\n",
		"| Secrets for NodeExpandVolume | from 1.27, and behind the gate CSINodeExpandSecret from 1.25 | ⊖ absent on 1.17, 1.18, 1.20 to 1.25; ✓ present on 1.29 to 1.34; not tested on 1.27 itself |",
		"  - On 1.25: ⊖ absent: the node-expand secret does not reach the driver\n  - On 1.29: ✓ present: the node-expand secret reaches the driver\n" +
			"  - The versions in between were not tested. Expected: from 1.27",
		"| expansion | not claimed; detected | 1 spec | ✗ fails 1 spec |",
		"known-issue: <" + resultstest.DeviceIssue + ">",
		"| expansion/secret-reaches-driver | ⊖ | ⊖ | ? | ⊖ |",
		"| block/privileged-device | ! | ! | ? | ! | ✓ |",
	} {
		if !strings.Contains(summary, want) {
			t.Errorf("the summary lacks %q", want)
		}
	}
	if regexp.MustCompile(`- On 1\.(19|26|27|28)`).MatchString(summary) {
		t.Error("a version that was not run is said to change something")
	}
	if strings.Contains(summary, "The other") {
		t.Error("the summary of a full matrix was cut short")
	}
}

func TestSummaryFitsReleaseNotes(t *testing.T) {
	f := resultstest.Matrix(18)
	for _, run := range f.Runs {
		for i := range run.Specs {
			run.Specs[i].Outcome, run.Specs[i].Reason = results.Failed, strings.Repeat("*", 1000)
		}
	}
	summary := rendered(t, f, "summary.md")
	if len(summary) > 125_000 || !strings.Contains(summary, "are in `index.html`") {
		t.Errorf("the summary has %d bytes, or does not say what it left out", len(summary))
	}
}

func TestMarkupStaysTextInTheSummary(t *testing.T) {
	asHTML := func(text string) string {
		failed := resultstest.Everywhere(text)
		f := resultstest.File(failed,
			resultstest.Run("v1.25.1", resultstest.Saw(text, text)),
			resultstest.Run("v1.29.1", resultstest.Saw(text, text+" too")))
		var b strings.Builder
		noError(t, goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(rendered(t, f, "summary.md")), &b))
		return b.String()
	}
	tag := regexp.MustCompile(`<[^>]*>`)
	plain := asHTML("PLAIN")
	for _, text := range slices.Concat(strings.Fields(markup), []string{markup, "# a", "- a", "+ a", "1. a", "2) a", "> a", "```", "===", "a\\", "![a](b)", "<!-- a"}) {
		got := asHTML(text)
		if d := cmp.Diff(tag.FindAllString(plain, -1), tag.FindAllString(got, -1)); d != "" {
			t.Errorf("%q changes the structure:\n%s", text, d)
		}
		if shown := html.UnescapeString(tag.ReplaceAllString(got, "")); strings.Count(shown, text) < strings.Count(plain, "PLAIN") {
			t.Errorf("%q is not shown as it is:\n%s", text, shown)
		}
	}
}
