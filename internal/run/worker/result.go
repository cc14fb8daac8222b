package worker

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/onsi/ginkgo/v2/types"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
)

// Result is what became of one spec.
type Result struct {
	Outcome  results.Outcome
	Reason   string
	Observed string
	Seconds  float64
	Steps    []results.Step
	// Behaviour is left to the parent, which knows the target.
	Behaviour results.Behaviour
	StartedAt time.Time
	Events    []results.Event
	Calls     []results.Call
	Facts     []results.Fact
	Timings   results.Timings
	// These stand for the entries of those names.
	UsedDriver bool
	Declined   capability.Need
	Cause      string
	// Leftovers says why the spec's clean-up failed, if it did. That is no verdict on the behaviour.
	Leftovers string
	// CutShort says that the clean-up did not get as far as to fail, so Leftovers has no advice yet.
	CutShort bool
	// Departing are the spec's namespaces that it has deleted, and has not seen go.
	Departing []space.Identity
}

// resultOf counts a spec as passed only if its body ran to the end. A skip is not-run, since the plan expected it to run.
func resultOf(spec catalog.Spec, report types.Report) Result {
	for _, ran := range report.SpecReports {
		if ran.LeafNodeText == spec.Text() {
			result := fromSpecReport(ran)
			if result.Outcome == results.Failed && result.UsedDriver {
				result.Reason = headlineOf(ran) + promiseOf(spec, ran) + "\n" + result.Reason
			}
			return result
		}
	}
	return Result{Outcome: results.NotRun, Reason: "Ginkgo did not find the spec"}
}

// headlineOf is a line that names the CSI call at fault, if one is known.
func headlineOf(report types.SpecReport) string {
	for _, entry := range report.ReportEntries {
		if entry.Name == catalog.HeadlineEntry {
			return redact.Text(entry.StringRepresentation()) + "\n"
		}
	}
	return ""
}

// promiseOf is what a failed spec holds the driver to: that of the step at which it failed, or else its own.
func promiseOf(spec catalog.Spec, report types.SpecReport) string {
	for _, entry := range report.ReportEntries {
		if entry.Name == catalog.PromiseEntry {
			return entry.StringRepresentation()
		}
	}
	return cmp.Or(spec.Promise, "Kubernetes promises this of any driver: "+spec.Description+".")
}

func fromSpecReport(report types.SpecReport) Result {
	result := Result{Outcome: results.Passed, Seconds: seconds(report.RunTime), Steps: steps(report)}
	var uncleaned int
	var lack string
	var lacking results.Outcome
	var disturbances, footnotes []string
	for _, entry := range report.ReportEntries {
		switch text := redact.Text(entry.StringRepresentation()); entry.Name {
		case catalog.ObservedEntry:
			result.Observed = text
		case catalog.RemarkEntry:
			result.Reason = strings.TrimSpace(result.Reason + "\n" + text)
		case catalog.KnownIssueEntry:
			result.Outcome, result.Reason = results.KnownIssue, text
		case catalog.UnsupportedEntry:
			lacking, lack = results.Unsupported, text
		case catalog.NotApplicableEntry:
			lacking, lack = results.NotApplicable, text
		case catalog.DisturbedEntry:
			disturbances = append(disturbances, strings.Split(text, "\n")...)
		case catalog.UsedDriverEntry:
			result.UsedDriver = true
		case catalog.DeclinedEntry:
			result.Declined = capability.Need(text)
		case catalog.CauseEntry:
			result.Cause = text
		case catalog.FootnoteEntry:
			footnotes = append(footnotes, text)
		case catalog.CleanUpDueEntry:
			uncleaned++
		case catalog.CleanUpDoneEntry:
			uncleaned--
		}
	}
	result.takeDetails(report)
	if report.State != types.SpecStatePassed {
		result.takeFailures(report)
		result.placeSteps(report)
	}
	if result.Outcome == results.Failed && len(disturbances) > 0 {
		result.Outcome, result.Observed = results.NotRun, ""
		result.Reason = "No verdict, since the cluster was disturbed:\n" + strings.Join(distinct(disturbances), "\n") + "\n" + result.Reason
	}
	result.Reason = strings.TrimSpace(result.Reason + "\n" + strings.Join(distinct(footnotes), "\n"))
	if lack != "" && report.State == types.SpecStateSkipped {
		result.Outcome, result.Reason = lacking, lack
	}
	if uncleaned > 0 && result.Leftovers == "" {
		result.Leftovers, result.CutShort = "its clean-up was cut short.", true
	}
	return result
}

func distinct(lines []string) (kept []string) {
	for _, line := range lines {
		if !slices.Contains(kept, line) {
			kept = append(kept, line)
		}
	}
	return kept
}

func (result *Result) takeFailures(report types.SpecReport) {
	failures := append([]types.AdditionalFailure{{State: report.State, Failure: report.Failure}}, report.AdditionalFailures...)
	for _, failure := range failures {
		text := redact.Text(explain(report, failure.Failure))
		switch {
		case failure.Failure.FailureNodeType == types.NodeTypeCleanupAfterEach:
			// One that was interrupted is repeated.
			if failure.State != types.SpecStateInterrupted {
				result.Leftovers = strings.TrimSpace(result.Leftovers + "\n" + text)
			}
		case result.Outcome == results.Failed || result.Outcome == results.NotRun:
		case failure.State.Is(types.SpecStateFailed | types.SpecStateTimedout | types.SpecStatePanicked):
			result.Outcome, result.Reason = results.Failed, text
		default:
			result.Outcome, result.Reason, result.Observed = results.NotRun, text, ""
		}
	}
}

func explain(report types.SpecReport, failure types.Failure) string {
	text := strings.TrimSpace(plainly(failure.Message) + "\n" + failure.ForwardedPanic)
	step := ""
	for _, event := range report.SpecEvents.WithType(types.SpecEventByStart) {
		if event.TimelineLocation.Order < failure.TimelineLocation.Order {
			step = event.Message
		}
	}
	if step != "" {
		text = "While " + step + ":\n" + text
	}
	if file := failure.Location.FileName; file != "" {
		text += fmt.Sprintf("\nAt %s/%s:%d", filepath.Base(filepath.Dir(file)), filepath.Base(file), failure.Location.LineNumber)
	}
	return text
}

func steps(report types.SpecReport) []results.Step {
	starts := report.SpecEvents.WithType(types.SpecEventByStart)
	var found []results.Step
	for i, start := range starts {
		end := report.EndTime
		if i+1 < len(starts) {
			end = starts[i+1].TimelineLocation.Time
		}
		found = append(found, results.Step{Text: redact.Text(start.Message), Seconds: seconds(end.Sub(start.TimelineLocation.Time))})
	}
	return found
}

func seconds(d time.Duration) float64 {
	return float64(d.Round(100*time.Millisecond).Milliseconds()) / 1000
}
