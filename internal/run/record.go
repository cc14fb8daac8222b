package run

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/run/worker"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/sys/buildinfo"
	"github.com/claimcheck/claimcheck/internal/sys/proc"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
)

const (
	excerptLines = 30
	excerptBytes = 4000
	// excerptWidth keeps one long line of a log from filling the excerpt.
	excerptWidth = 500
)

func (c column) record(id string, result worker.Result, attempts int) {
	result.Reason = redact.Text(result.Reason)
	acceptance := c.acceptance(id)
	line := fmt.Sprintf("%-11s %s", accept(results.Spec{Outcome: result.Outcome, Attempts: attempts}, acceptance).Outcome, id)
	if attempts > 0 {
		line += fmt.Sprintf(" (%.0fs)", result.Seconds)
	}
	switch {
	case result.Outcome != results.Passed:
	case result.Behaviour == results.Absent:
		line += ": " + results.Mark(results.Absent).Symbol() + " absent, as expected of this version"
	case result.Behaviour == results.Gated:
		line += ": " + results.Mark(results.Gated).Symbol() + " only behind a feature gate"
	}
	// A failure is explained in full at the end.
	if result.Reason != "" && result.Outcome != results.Failed {
		line += ": " + strings.ReplaceAll(result.Reason, "\n", "; ")
	}
	c.log.Say(line)
	var evidence []results.Evidence
	if result.Outcome != results.Passed || result.Leftovers != "" {
		evidence = c.collectEvidence(id)
	}
	var require []string
	if slices.Contains(c.job.Required, id) {
		require = []string{"--require", results.Spec{ID: id}.Subject()}
	}
	c.updateSpec(id, func(s *results.Spec) {
		latest := *s
		latest.Outcome, latest.Reason, latest.Observed, latest.Seconds, latest.Steps = result.Outcome, result.Reason, result.Observed, result.Seconds, result.Steps
		latest.Attempts, latest.Evidence, latest.Rerun = attempts, evidence, c.rerun(append(require, "--spec", id)...)
		latest.UsedDriver, latest.Declined, latest.Cause, latest.NoLongerFails = result.UsedDriver, string(result.Declined), result.Cause, false
		latest.Behaviour, latest.StartedAt, latest.Events, latest.Facts, latest.Timings = result.Behaviour, result.StartedAt, result.Events, result.Facts, result.Timings
		latest.Calls = result.Calls
		*s = accept(unaccepted(*s).After(latest, c.job.Repeat), acceptance)
	})
}

// rerun is the command line that tests the same driver on the same version, with those flags.
func (c column) rerun(flags ...string) string {
	return redact.Text(shellescape.QuoteCommand(slices.Concat([]string{buildinfo.Program(), string(c.job.Command)}, c.job.args(c.node), flags)))
}

func (c column) explainNotRun(specs []catalog.Spec, reason string) {
	for _, spec := range specs {
		c.updateSpec(spec.ID, func(s *results.Spec) {
			if s.Outcome == results.NotRun {
				s.Reason = reason
			}
		})
	}
}

func (c column) updateSpec(id string, change func(*results.Spec)) {
	c.entry.update(func(run *results.Run) {
		change(&run.Specs[slices.IndexFunc(run.Specs, func(s results.Spec) bool { return s.ID == id })])
	})
}

func (c column) collectEvidence(id string) []results.Evidence {
	dir := filepath.Join(c.evidenceDir(), filepath.FromSlash(id))
	files, _ := os.ReadDir(dir)
	var evidence []results.Evidence
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		text, err := os.ReadFile(path)
		if err != nil {
			continue
		}
		evidence = append(evidence, results.Evidence{
			Name:    file.Name(),
			Path:    filepath.ToSlash(strings.TrimPrefix(path, c.job.ReportDir+string(filepath.Separator))),
			Excerpt: excerpt(string(text)),
		})
	}
	return evidence
}

// excerpt is the last lines of a file, each from its start.
func excerpt(text string) string {
	lines := strings.Split(proc.Tail(text, excerptLines), "\n")
	first, size := len(lines), 0
	for i, line := range slices.Backward(lines) {
		if len(line) > excerptWidth {
			lines[i] = line[:excerptWidth] + "…"
		}
		if size += len(lines[i]) + 1; size > excerptBytes {
			break
		}
		first = i
	}
	return strings.ToValidUTF8(strings.Join(lines[first:], "\n"), "")
}
