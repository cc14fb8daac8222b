package diff

import (
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/results/resultstest"
)

var run, spec, saw = resultstest.Run, resultstest.Spec, resultstest.Saw

func side(version string, runs ...results.Run) Side {
	return Side{Source: results.Source{Path: "results.json", File: resultstest.File(runs...)}, Version: version}
}

func compare(t *testing.T, old, updated Side) Diff {
	t.Helper()
	d, err := Compare(old, updated)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestClassify(t *testing.T) {
	for _, c := range []struct {
		was, is   results.Outcome
		sameMinor bool
		want      Kind
	}{
		{results.Passed, results.Passed, true, unchanged},
		{results.Passed, results.Failed, false, Regression},
		{results.Passed, Missing, false, Regression},
		{results.Passed, results.Unsupported, false, Regression},
		{results.Passed, results.Skipped, false, Regression},
		{results.Passed, results.NotCovered, false, Regression},
		{results.Passed, results.NotRun, false, Regression},
		{results.Passed, results.KnownIssue, false, Regression},
		{results.Passed, results.NotApplicable, true, Regression},
		{results.Passed, results.NotApplicable, false, BehaviourChange},
		{results.NotApplicable, results.Passed, false, BehaviourChange},
		{results.KnownIssue, results.Failed, true, Regression},
		{Missing, results.Failed, true, Regression},
		{results.Failed, results.Passed, true, Fix},
		{results.KnownIssue, results.Passed, false, Fix},
		{results.Failed, results.Failed, true, StillFailing},
		{results.Failed, results.Skipped, true, CoverageChange},
		{Missing, results.Passed, true, CoverageChange},
	} {
		if got := classify(spec("x", c.was), spec("x", c.is), c.sameMinor); got != c.want {
			t.Errorf("%+v: got kind %q", c, got)
		}
	}
}

func TestUpgradeInPlainWords(t *testing.T) {
	matrix := resultstest.Matrix(18).Runs
	want := `Kubernetes v1.17.23 to v1.29.11
  Old: Conforms (88 passed, 0 failed, 1 known-issue, 1 not-covered), with the driver reference
  New: Conforms (88 passed, 0 failed, 1 not-applicable, 1 not-covered), with the driver reference

  Needs action
    A made-up spec, with a description of about the length that real ones have (change of behaviour)
      Nothing says what this means for existing volumes.
      To do: Read both observations, and judge whether you rely on the old one.
      - block/unbound-when-gate-off: was ✓ present, and is now – not applicable
          before: the pair stays unbound
          reason: the gate is gone

    Secrets for NodeExpandVolume: was absent, and is now present (change of behaviour)
      Only new volumes get the secret.
      To do: Copy the data of old ones.
      - expansion/secret-reaches-driver: was ⊖ absent, and is now ✓ present
          before: the node-expand secret does not reach the driver
          after: the node-expand secret reaches the driver

  Needs no action
    Raw devices in privileged containers: the known issue is fixed (fix)
      Volumes are unchanged.
      - block/privileged-device: was ! a known issue, and is now ✓ present
          before: a privileged container does not get its device
          after: a privileged container gets its device

0 regressions, 1 fix, 2 changes of behaviour
`
	if d := cmp.Diff(want, compare(t, side("1.17", matrix...), side("v1.29.11", matrix...)).Account().String()); d != "" {
		t.Error(d)
	}
}

func TestPairing(t *testing.T) {
	good := func(version string) results.Run { return run(version, saw("a/x", "")) }
	v25, v29, v29b, v30 := good("v1.25.16"), good("v1.29.4"), good("v1.29.9"), good("v1.30.0")
	for _, c := range []struct {
		name         string
		old, updated Side
		regressions  int
		text         string
	}{
		{"one run each", side("", v25), side("", v29), 0, "with the driver reference\n  No differences."},
		{"by minor", side("", v25, v29), side("", v29b, v25), 0, "v1.29.4 to v1.29.9"},
		{"a version vanishes", side("", v25, v29), side("", v29), 1, "The new results lack this version"},
		{"a version is added", side("", v29), side("", v29, v30), 0, "Only the new results have this version"},
		{"an added version fails", side("", v29), side("", v29, run("v1.30.0", spec("a/x", results.Failed))), 1, "now fails"},
		{"a version is not run", side("", v29), side("", resultstest.Unavailable("v1.29", "a/x")), 1, "Not run in the new results (no node image"},
		{"a version is never run", side("", v25, resultstest.Unavailable("v1.29", "a/x")), side("", v25, resultstest.Unavailable("v1.29", "a/x")), 0, "Not run on either side"},
		{"one choice serves both sides", side("1.29", v25, v29), side("", v29b, v30), 0, "v1.29.4 to v1.29.9"},
		{"a choice against one run", side("1.25", v25, v29), side("", v30), 0, "v1.25.16 to v1.30.0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := compare(t, c.old, c.updated)
			if d.Count(Regression) != c.regressions || !strings.Contains(d.Account().String(), c.text) {
				t.Errorf("want %d regressions and %q, got:\n%s", c.regressions, c.text, d.Account())
			}
		})
	}
}

func TestNothingToCompareIsAnError(t *testing.T) {
	good := func(version string) results.Run { return run(version, saw("a/x", "")) }
	for want, sides := range map[string][2]Side{
		"has no runs":                  {side("", good("v1.29.4")), side("")},
		"choose two with --from":       {side("", good("v1.24.1"), good("v1.25.1")), side("", good("v1.29.4"))},
		`no run of Kubernetes "1.2"`:   {side("1.2", good("v1.25.1")), side("", good("v1.29.4"))},
		"among v1.29.4, v1.29.9":       {side("1.29", good("v1.29.4"), good("v1.29.9")), side("", good("v1.30.0"))},
		"no spec was executed in both": {side("", resultstest.Unavailable("v1.29", "a/x")), side("", good("v1.29.4"))},
		"v1.19 was not run":            {side("", resultstest.Unavailable("v1.19", "a/x")), side("", good("v1.29.4"))},
		"v1.26 was not run":            {side("", good("v1.25.1")), side("", resultstest.Unavailable("v1.26", "a/x"))},
	} {
		if _, err := Compare(sides[0], sides[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v lacks %q", err, want)
		}
	}
}

func TestWhatAFeaturesChangeMeansDependsOnItsDirection(t *testing.T) {
	feature := results.Feature{Name: "f", Title: "F", Since: "1.20", Until: "1.30", Gate: "G", GatedSince: "1.18",
		Arrival: results.Effect{Meaning: "it comes"}, Removal: results.Effect{Meaning: "it goes"}}
	on := func(minor string) Side {
		r := run("v"+minor+".1", results.Spec{ID: "a/x", Outcome: results.Passed, Feature: "f", Behaviour: feature.Expected(minor)})
		r.Features = []results.Feature{feature}
		return side("", r)
	}
	for versions, want := range map[[2]string]string{
		{"1.17", "1.20"}: "it comes", {"1.18", "1.20"}: "it comes", {"1.30", "1.31"}: "it goes", {"1.17", "1.18"}: "unless the gate G is switched on",
		{"1.20", "1.17"}: "stops working", {"1.20", "1.18"}: "stops working", {"1.31", "1.30"}: "can use it again",
	} {
		changes := compare(t, on(versions[0]), on(versions[1])).Account().Comparisons[0].Changes
		if len(changes) != 1 || !strings.Contains(changes[0].Meaning, want) {
			t.Errorf("%v: want %q, got %+v", versions, want, changes)
		}
	}
}

func TestAFixIsToldInTheWordsOfItsIssueThoughTheSpecFollowsAnotherFeature(t *testing.T) {
	const reference = "https://example.com/pull/1"
	old := run("v1.23.6", results.Spec{ID: "a/x", Outcome: results.KnownIssue, Feature: "f", Reason: reference})
	updated := run("v1.24.3", results.Spec{ID: "a/x", Outcome: results.Passed, Feature: "f"})
	updated.Features = []results.Feature{{Name: "f", Title: "F", Since: "1.21"},
		{Name: "i", Title: "Growing", Issue: reference, Arrival: results.Effect{Meaning: "it grows"}}}
	changes := compare(t, side("", old), side("", updated)).Account().Comparisons[0].Changes
	if len(changes) != 1 || changes[0].Title != "Growing: the known issue is fixed" || changes[0].Meaning != "it grows" {
		t.Errorf("want the issue's title and meaning, got %+v", changes)
	}
}

func TestMarkupStaysTextInMarkdown(t *testing.T) {
	tags := func(text string) []string {
		var b strings.Builder
		document := compare(t, side("", run("v1.29.4", saw(text, "c"+text))), side("", resultstest.Everywhere(text))).Account().Markdown()
		if err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(document), &b); err != nil {
			t.Fatal(err)
		}
		return regexp.MustCompile(`<[^>]*>`).FindAllString(b.String(), -1)
	}
	if d := cmp.Diff(tags("plain"), tags("<b> *a* | [b](c) `d` https://example.test\n# e")); d != "" {
		t.Error(d)
	}
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	const text = "a\x1b[2J\r\a\u009b\nb"
	printed := compare(t, side("", run("v1.29.4", saw(text, "c"+text))), side("", resultstest.Everywhere(text))).Account().String()
	if strings.ContainsFunc(printed, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) || strings.Contains(printed, "\nb") {
		t.Errorf("%q", printed)
	}
}
