package report

import (
	"encoding/xml"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/results/resultstest"
)

type totals struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type parsedJUnit struct {
	totals
	Failed  []string `xml:"testsuite>testcase>failure"`
	Errored []string `xml:"testsuite>testcase>error"`
}

func parseJUnit(t *testing.T, runs ...results.Run) parsedJUnit {
	t.Helper()
	var doc parsedJUnit
	noError(t, xml.Unmarshal([]byte(rendered(t, resultstest.File(runs...), "junit.xml")), &doc))
	return doc
}

func TestJUnitShowsWhatWithholdsTheVerdictAsAnError(t *testing.T) {
	run := resultstest.Run("v1.29.4")
	for _, outcome := range results.Outcomes {
		run.Specs = append(run.Specs, resultstest.Spec("a/"+string(outcome), outcome))
	}
	run.Errors, run.CleanedUp = []string{"no cluster"}, false

	doc := parseJUnit(t, run, resultstest.Unavailable("v1.19", "a/x"))
	if want := (totals{Tests: 12, Failures: 1, Errors: 4, Skipped: 5}); doc.totals != want {
		t.Errorf("got %+v, want %+v", doc.totals, want)
	}
	want := []string{"no node image can be had on this host", "no cluster", "no cluster", results.UncleanMessage}
	if d := cmp.Diff(want, doc.Errored); d != "" {
		t.Error(d)
	}
}

func TestJUnitIsNotGreenWhenNothingWasExecuted(t *testing.T) {
	doc := parseJUnit(t, resultstest.Run("v1.29.4", resultstest.Spec("a/x", results.Skipped)))
	if d := cmp.Diff([]string{"v1.29.4: no spec was executed"}, doc.Errored); d != "" {
		t.Error(d)
	}
}

func TestMarkupStaysTextInJUnit(t *testing.T) {
	doc := parseJUnit(t, resultstest.Everywhere(markup+"\x00\x1b\xff\uffff"))
	const text = markup + "\ufffd\ufffd\ufffd\ufffd"
	if d := cmp.Diff([]string{text + "\n\nRerun: " + text}, doc.Failed); d != "" {
		t.Error(d)
	}
}
