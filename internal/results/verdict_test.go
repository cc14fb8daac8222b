package results_test

import (
	"strings"
	"testing"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/results/resultstest"
)

var (
	file, run, unavailable = resultstest.File, resultstest.Run, resultstest.Unavailable
	spec, saw              = resultstest.Spec, resultstest.Saw
)

func with(r results.Run, edit func(*results.Run)) results.Run {
	edit(&r)
	return r
}

func unclean(r *results.Run) { r.CleanedUp = false }
func broken(r *results.Run)  { r.Errors = []string{"the cluster did not boot"} }
func allowed(r *results.Run) { r.AllowUnavailable = true }

func TestJudge(t *testing.T) {
	good := run("v1.29.4", spec("a/x", results.Passed))
	absent := unavailable("v1.19", "a/x")
	for _, c := range []struct {
		name     string
		file     results.File
		allow    bool
		exitCode int
		finding  string
	}{
		{"passed", file(good), false, 0, ""},
		{"known issue", file(run("v1.17.1", spec("a/x", results.KnownIssue))), false, 0, ""},
		{"failure wins", file(with(run("v1.29.4", spec("a/x", results.Failed), spec("a/y", results.NotRun)), unclean)), false, 1, "1 spec failed: a/x"},
		{"not run", file(run("v1.29.4", spec("a/x", results.Passed), spec("a/y", results.NotRun))), true, 2, "1 planned spec did not run: a/y"},
		{"run error", file(with(good, broken)), true, 2, "did not boot"},
		{"unclean", file(with(good, unclean)), true, 2, "clean-up"},
		{"no runs", file(), false, 2, "no spec was executed"},
		{"empty run", file(good, run("v1.30.1")), false, 2, "v1.30.1: the run has no specs"},
		{"nothing executed", file(run("v1.29.4", spec("a/x", results.Skipped), spec("a/y", results.Unsupported), spec("a/z", results.NotApplicable))), false, 2, "no spec was executed"},
		{"nothing executed on one version", file(good, run("v1.25.1", spec("a/x", results.Unsupported))), true, 2, "v1.25.1: no spec was executed"},
		{"the user's driver was not used", file(with(good, func(r *results.Run) { r.UsersDriver = true })), false, 2, "0 of 1 executed spec used the driver"},
		{"the user's driver was used", file(with(run("v1.29.4", results.Spec{Outcome: results.Passed, UsedDriver: true}), func(r *results.Run) { r.UsersDriver = true })), false, 0, "1 of 1"},
		{"unavailable", file(good, absent, unavailable("v1.26")), false, 2, "v1.19, v1.26: not run: no node image"},
		{"allowed by the caller", file(good, absent), true, 0, "v1.19: not run, which was allowed"},
		{"allowed by the run", file(good, with(absent, allowed)), false, 0, "v1.19: not run, which was allowed"},
		{"allowed, but alone", file(absent), true, 2, "no spec was executed"},
		{"allowed, but broken", file(good, with(absent, broken)), true, 2, "did not boot"},
		{"lost job", results.WithLostVersions(file(good), []string{"1.25", "1.29"}), true, 2, "v1.25: not run: no results were found"},
		{"seeded fault", file(with(good, func(r *results.Run) { r.Fault = "slow" })), false, 0, "seeded fault slow"},
		{"two drivers", file(good, with(run("v1.30.1", spec("a/x", results.Passed)), func(r *results.Run) { r.Driver = "other" })), false, 0, "v1.30.1: ran with the driver other"},
	} {
		t.Run(c.name, func(t *testing.T) {
			j := results.Judge(c.file, c.allow)
			findings := strings.Join(j.Findings(), "\n")
			if j.Verdict.ExitCode() != c.exitCode || !strings.Contains(findings, c.finding) || (c.finding == "") != (findings == "") {
				t.Errorf("got %v with %q, want exit status %d with %q", j.Verdict, findings, c.exitCode, c.finding)
			}
		})
	}
}

func TestTallyAlwaysStartsWithPassedAndFailed(t *testing.T) {
	j := results.Judge(file(run("v1.29.4", spec("a/x", results.NotApplicable))), false)
	if got := j.Tally(); got != "0 passed, 0 failed, 1 not-applicable" {
		t.Error(got)
	}
}

func TestMinor(t *testing.T) {
	for version, want := range map[string]string{
		"v1.29.4": "1.29", "v1.19": "1.19", "1.30.2-eks-1552ad0": "1.30", "v1.31.0+k3s1": "1.31", "unknown": "unknown",
	} {
		if got := run(version).Minor(); got != want {
			t.Errorf("the minor of %s is %s, want %s", version, got, want)
		}
	}
}

func TestPrintableSpellsOutControlCharacters(t *testing.T) {
	if got := results.Printable("a\x1b[2J\r\nb\u009b\u202e é"); got != `a\x1b[2J b\u009b\u202e é` {
		t.Error(got)
	}
}
