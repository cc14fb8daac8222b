package results_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/claimcheck/claimcheck/internal/results"
)

func asSources(runs ...results.Run) []results.Source {
	var sources []results.Source
	for i, r := range runs {
		sources = append(sources, results.Source{Path: fmt.Sprintf("job%d/results.json", i+1), File: file(r)})
	}
	return sources
}

// outline is what a merge must get right whatever the order of its sources.
func outline(f results.File) string {
	var parts []string
	for _, r := range f.Runs {
		parts = append(parts, r.Kubernetes)
		for _, s := range r.Specs {
			parts = append(parts, s.ID+"="+string(s.Outcome))
		}
	}
	return strings.Join(parts, " ") + ": " + results.Judge(f, false).Verdict.String()
}

func TestMerge(t *testing.T) {
	x := func(outcome results.Outcome) results.Spec { return spec("x", outcome) }
	good := run("v1.29.4", x(results.Passed))
	slower := x(results.Passed)
	slower.Seconds = 9
	lost := results.WithLostVersions(file(run("v1.30.0", x(results.Passed), spec("y", results.Passed))), []string{"1.29"}).Runs[0]
	for _, c := range []struct {
		name string
		a, b results.Run
		want string
	}{
		{"patch releases stay apart", run("v1.29.10", x(results.Failed)), good, "v1.29.4 x=passed v1.29.10 x=failed: Fails"},
		{"a result replaces skipped", good, run("v1.29.4", x(results.Skipped)), "v1.29.4 x=passed: Conforms"},
		{"a result replaces not-run", good, run("1.29", x(results.NotRun)), "v1.29.4 x=passed: Conforms"},
		{"skipped does not hide not-run", run("v1.29.4", x(results.Skipped)), run("v1.29.4", x(results.NotRun)), "v1.29.4 x=not-run: No verdict"},
		{"timings may differ", good, run("v1.29.4", slower), "v1.29.4 x=passed: Conforms"},
		{"another host ran the version", good, unavailable("v1.29", "x"), "v1.29.4 x=passed: Conforms"},
		{"another host ran only a part", good, unavailable("v1.29", "x", "y"), "v1.29.4 x=passed y=not-run: No verdict"},
		{"an excused host asks for nothing", good, with(unavailable("v1.29", "x", "y"), allowed), "v1.29.4 x=passed: Conforms"},
		{"an unclean run is remembered", good, with(good, unclean), "v1.29.4 x=passed: No verdict"},
		{"an error is remembered", good, with(run("v1.29"), broken), "v1.29.4 x=passed: No verdict"},
		{"a plan with no driver yet", good, results.Run{Kubernetes: "v1.29", CleanedUp: true}, "v1.29.4 x=passed: Conforms"},
		{"a lost job turns up", good, lost, "v1.29.4 x=passed: Conforms"},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, sources := range [][]results.Source{asSources(c.a, c.b), asSources(c.b, c.a)} {
				merged, err := results.Merge(sources...)
				noError(t, err)
				if got := outline(merged.File); got != c.want {
					t.Errorf("got  %s\nwant %s", got, c.want)
				}
			}
		})
	}
}

func TestMergeRefusesToChoose(t *testing.T) {
	first := run("v1.29.4", saw("a/x", "it grows"))
	for _, c := range []struct {
		second results.Run
		want   string
	}{
		{run("v1.29.4", spec("a/x", results.Failed)), "conflicting results for a/x"},
		{run("v1.29.4", saw("a/x", "it shrinks")), "passed (it shrinks)"},
		{with(first, func(r *results.Run) { r.Driver = "other" }), `driver "other"`},
		{with(first, func(r *results.Run) { r.Fault = "slow" }), `seeded fault "slow"`},
	} {
		_, err := results.Merge(asSources(first, c.second)...)
		wantError(t, err, "job1/results.json", "job2/results.json", "v1.29.4", c.want)
	}
}

func TestMergeKeepsEachMachinesEnvironment(t *testing.T) {
	on := func(kernel, labels string) results.Run {
		return with(run("v1.29.4"), func(r *results.Run) { r.Environment.Kernel, r.Filter.Labels = kernel, labels })
	}
	merged, err := results.Merge(asSources(on("6.1", "core"), on("6.12", "block"), on("6.1", "core"))...)
	noError(t, err)
	if r := merged.Runs[0]; r.Environment.Kernel != "6.1 | 6.12" || r.Filter.Labels != "core || block" {
		t.Errorf("got %+v", r)
	}
}
