package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/results/resultstest"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

// resultsFolder is the report folder of a job with the runs.
func resultsFolder(t *testing.T, runs ...results.Run) string {
	t.Helper()
	dir := t.TempDir()
	if err := results.Save(dir, resultstest.File(runs...)); err != nil {
		t.Fatal(err)
	}
	return dir
}

// commandCase is a command line, and what the user should get from it.
type commandCase struct {
	name   string
	args   []string
	status exitStatus
	says   string
}

func (c commandCase) check(t *testing.T, cmd *cobra.Command) {
	t.Helper()
	var output strings.Builder
	cmd.SetOut(&output)
	cmd.SetErr(&output)
	cmd.SetArgs(append([]string{}, c.args...))
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	var status exitStatus
	if err := cmd.Execute(); err != nil && !errors.As(err, &status) {
		status = 2
		output.WriteString(err.Error())
	}
	if status != c.status || !strings.Contains(output.String(), c.says) {
		t.Errorf("%s: want exit status %d and %q, got %d and:\n%s", c.name, int(c.status), c.says, int(status), output.String())
	}
}

func TestReportCommand(t *testing.T) {
	passed := resultsFolder(t, resultstest.Run("v1.29.4", resultstest.Spec("a/x", results.Passed)))
	failed := resultsFolder(t, resultstest.Run("v1.29.4", resultstest.Spec("a/x", results.Failed)))
	unavailable := resultsFolder(t, resultstest.Unavailable("v1.28", "a/x"))
	lost, damaged := filepath.Join(t.TempDir(), "lost"), t.TempDir()
	if err := os.WriteFile(filepath.Join(damaged, results.FileName), []byte(`{"schemaV`), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, c := range []commandCase{
		{"conforms", []string{passed}, 0, "Conforms: 1 passed, 0 failed\n"},
		{"fails", []string{failed}, 1, "v1.29.4: 1 spec failed: a/x"},
		{"conflict", []string{passed, failed}, 2, "conflicting results for a/x"},
		{"unavailable", []string{passed, unavailable}, 2, "v1.28: not run: no node image"},
		{"allowed", []string{passed, unavailable, "--allow-unavailable"}, 0, "v1.28: not run, which was allowed"},
		{"missing folder", []string{passed, lost}, 2, lost + ": no such file"},
		{"lost job", []string{passed, lost, "--kubernetes=1.28-1.29", "--allow-unavailable"}, 2, "v1.28: not run: no results were found"},
		{"versions in two flags", []string{passed, "--kubernetes=1.25", "--kubernetes=1.29"}, 2, "v1.25: not run"},
		{"nothing executed on a version", []string{passed, resultsFolder(t, resultstest.Run("v1.25.1", resultstest.Spec("a/x", results.Unsupported)))}, 2, "v1.25.1: no spec was executed"},
		{"spare folder", []string{passed, lost, "--kubernetes=1.29"}, 0, "warning: no results in " + lost},
		{"all jobs lost", []string{lost, "--kubernetes=1.29"}, 2, "No verdict"},
		{"damaged file", []string{passed, damaged, "--kubernetes=1.29"}, 2, "truncated"},
		{"unknown version", []string{passed, "--kubernetes=1.2"}, 2, "unknown Kubernetes version"},
		{"no input", nil, 2, "claimcheck report DIR... --out DIR"},
	} {
		c.args = append(c.args, "--out", t.TempDir())
		c.check(t, newReportCommand())
	}
}

func TestReportIntoOneOfItsInputs(t *testing.T) {
	out := resultsFolder(t, resultstest.Run("v1.29.4", resultstest.Spec("a/x", results.Passed)))
	late := resultsFolder(t, resultstest.Run("v1.28.1", resultstest.Spec("a/x", results.Passed)))
	for _, c := range []commandCase{
		{"a job is missing", []string{out, "--kubernetes=1.28-1.29"}, 2, "1 not-run"},
		{"it turns up", []string{out, late}, 0, "2 passed"},
		{"once more", []string{out, late}, 0, "2 passed"},
	} {
		c.args = append(c.args, "--out", out)
		c.check(t, newReportCommand())
	}
}

func TestReportLeavesSomeoneElsesPageAlone(t *testing.T) {
	site := filepath.Dir(testkit.Write(t, t.TempDir(), "index.html", "mine"))
	input := resultsFolder(t, resultstest.Run("v1.29.4", resultstest.Spec("a/x", results.Passed)))
	commandCase{"a web site", []string{input, "--out", site}, 2, "choose another --out"}.check(t, newReportCommand())
}

func TestAClosedOutputDoesNotChangeTheVerdict(t *testing.T) {
	reader, closed := io.Pipe()
	_ = reader.Close()
	input := resultsFolder(t, resultstest.Run("v1.29.4", resultstest.Spec("a/x", results.Passed)))
	if status := Execute([]string{"report", input, "--out", t.TempDir()}, closed, closed); status != 0 {
		t.Errorf("exit status %d beside a report that conforms", status)
	}
}
