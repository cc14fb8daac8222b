package diff

import (
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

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
			t.Errorf("%+v: got kind %d", c, got)
		}
	}
}

func TestUpgradeInPlainWords(t *testing.T) {
	matrix := resultstest.Matrix(18).Runs
	want := `Kubernetes v1.17.23 to v1.29.11
  Fixes
    block/privileged-device: was a known issue, and now passes
      before: a privileged container does not get its device
      after: a privileged container gets its device
  Changes of behaviour
    block/unbound-when-gate-off: passed, and is now not applicable
      before: the pair stays unbound
      reason: the gate is gone
    expansion/secret-reaches-driver: the node-expand secret now reaches the driver
      before: the node-expand secret does not reach the driver
      after: the node-expand secret reaches the driver

0 regressions, 1 fix, 2 changes of behaviour
`
	if d := cmp.Diff(want, compare(t, side("1.17", matrix...), side("v1.29.11", matrix...)).String()); d != "" {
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
		{"one run each", side("", v25), side("", v29), 0, "v1.25.16 to v1.29.4\n  No differences."},
		{"by minor", side("", v25, v29), side("", v29b, v25), 0, "v1.29.4 to v1.29.9"},
		{"a version vanishes", side("", v25, v29), side("", v29), 1, "The new results lack this version"},
		{"a version is added", side("", v29), side("", v29, v30), 0, "Only the new results have this version"},
		{"an added version fails", side("", v29), side("", v29, run("v1.30.0", spec("a/x", results.Failed))), 1, "now fails"},
		{"a version is not run", side("", v29), side("", resultstest.Unavailable("v1.29", "a/x")), 1, "Not run in the new results (no node image"},
		{"one choice serves both sides", side("1.29", v25, v29), side("", v29b, v30), 0, "v1.29.4 to v1.29.9"},
		{"a choice against one run", side("1.25", v25, v29), side("", v30), 0, "v1.25.16 to v1.30.0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := compare(t, c.old, c.updated)
			if d.Count(Regression) != c.regressions || !strings.Contains(d.String(), c.text) {
				t.Errorf("want %d regressions and %q, got:\n%s", c.regressions, c.text, d)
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
		"no spec was executed in both": {side("", resultstest.Unavailable("v1.19", "a/x")), side("", good("v1.29.4"))},
	} {
		if _, err := Compare(sides[0], sides[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v lacks %q", err, want)
		}
	}
}

func TestDescribeChange(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"the secret does not reach it", "the secret reaches it", "the secret now reaches it"},
		{"the secret reaches it", "the secret does not reach it", "the secret no longer reaches it"},
		{"it does not carry one", "it carries one", "it now carries one"},
		{"it does not have one", "it has one", "it now has one"},
		{"claims do not bind", "claims bind", "claims now bind"},
		{"the API is served", "the API is not served", "the API is no longer served"},
		{"the secret does not reach it", "the secret reaches the node", ""},
		{"the field is dropped", "the field is kept", ""},
		{"it does not", "it does", ""},
		{"not", "", ""},
	} {
		if got, ok := describeChange(c.before, c.after); ok != (c.want != "") || ok && got != c.want {
			t.Errorf("%+v: got %q, %t", c, got, ok)
		}
	}
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	const text = "a\x1b[2J\r\a\u009b\nb"
	printed := compare(t, side("", run("v1.29.4", saw(text, "c"+text))), side("", resultstest.Everywhere(text))).String()
	if strings.ContainsFunc(printed, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) || strings.Contains(printed, "\nb") {
		t.Errorf("%q", printed)
	}
}
