package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/run/worker"
	"github.com/claimcheck/claimcheck/internal/soak"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/target"
)

// HistoryFile is the name under which a soak saves a history that has failed, among the check's evidence.
const HistoryFile = "history.yaml"

// soak gives each check a result, as if it were a spec. It reports whether every history cleaned up.
func (c column) soak(ctx context.Context, cluster *target.Target) bool {
	options, began := c.job.Soak, time.Now()
	if options.Replay == nil {
		c.log.Say(fmt.Sprintf("soaking for %s with seed %d, in %d histories side by side: %s", options.Duration, options.Seed, c.job.Procs, soak.Bound(cluster, c.job.Procs)))
	}
	outcome, err := soak.Run(ctx, cluster, options, c.job.Procs, c.log)
	if err != nil {
		c.fail(err.Error())
		return true
	}
	for _, spoilt := range outcome.Spoilt {
		c.fail("a history has no verdict, since " + spoilt)
	}
	for _, left := range outcome.Leftovers {
		c.fail("a history did not clean up: " + left + "\n" + cluster.AdviceOnLeftovers())
	}
	for _, spec := range soak.Specs() {
		result := checkResult(spec, outcome, options, cluster)
		if result.Seconds = time.Since(began).Round(time.Second).Seconds(); ctx.Err() != nil && result.Outcome != results.Failed {
			result.Outcome, result.Reason, result.Observed = results.NotRun, "interrupted", ""
		}
		c.recordCheck(spec, result, outcome)
	}
	return len(outcome.Leftovers) == 0
}

func checkResult(spec catalog.Spec, outcome soak.Outcome, options soak.Options, cluster *target.Target) worker.Result {
	check := soak.Check(spec.ID)
	result := worker.Result{Outcome: results.Passed, Behaviour: results.Present, Observed: "it held at every step", UsedDriver: true,
		Facts: []results.Fact{{Name: "Times checked: " + strings.TrimPrefix(spec.ID, "soak/"), Value: fmt.Sprint(outcome.Held[check])}}}
	if check == soak.OperationsEnd {
		result.Facts = append(result.Facts, results.Fact{Name: "Soaked", Value: outcome.Tally()})
		for _, need := range outcome.Declined {
			result.Reason += fmt.Sprintf("the driver declines capabilities.%s, so that was left out\n", need)
		}
	}
	if check == soak.NothingLeft && !cluster.Offers(capability.VolumeList) {
		result.Reason = "the backend's volumes cannot be listed, so it was not checked that deleted ones have gone there"
	}
	result.Reason = strings.TrimSpace(result.Reason)
	switch failure := outcome.Failures[check]; {
	case failure != nil:
		result.Outcome, result.Reason, result.Behaviour, result.Observed = results.Failed, explain(failure, options), "", ""
		result.Facts = append(result.Facts, results.Fact{Name: results.FoundAfter, Value: failure.After.Round(time.Second).String()},
			results.Fact{Name: results.ShortestHistory, Value: results.Plural(len(failure.History), "step")})
	case len(outcome.Failures) > 0 && !options.KeepGoing:
		return worker.Result{Outcome: results.Skipped, Reason: "the soak stopped at the failure of another check"}
	case outcome.Held[check] == 0 && (options.Replay != nil || check == soak.CopiesTrue && !soak.Copies(cluster, outcome)):
		return worker.Result{Outcome: results.Unsupported, Reason: "needs a step that it can judge, and the history or the driver has none"}
	case outcome.Held[check] == 0:
		return worker.Result{Outcome: results.NotRun, Reason: "no history got as far as this check; give a longer --duration"}
	}
	if check == soak.OperationsEnd {
		result.Reason = strings.TrimSpace(result.Reason + "\n" + strings.Join(outcome.Forced, "\n"))
	}
	return result
}

func explain(failure *soak.Failure, options soak.Options) string {
	text := fmt.Sprintf("%s\nThat was at the last of these steps:\n%s\n", failure.Seen, failure.History)
	if options.Replay != nil {
		return strings.TrimSpace(text)
	}
	text += fmt.Sprintf("It was found after %s with seed %d, in %s", failure.After.Round(time.Second), options.Seed, results.Plural(failure.Steps, "step"))
	if failure.Count > 1 {
		text += fmt.Sprintf(", and %d histories broke this check in all", failure.Count)
	}
	switch {
	case options.ShrinkFor == 0:
		return text + ". It was not tried again."
	case failure.Held:
		return text + ". It did not come back when it was played again, so it may depend on timing or on the other histories. It is a failure all the same."
	case !failure.Recurred:
		return text + ". --shrink-time ended before it had been played again in full."
	case failure.Minimal:
		return text + ". It did not come back with any one of these steps left out."
	}
	return text + ". A longer --shrink-time might cut it down further."
}

// recordCheck saves the history that has broken a check, and with the check on operations what was tried.
func (c column) recordCheck(spec catalog.Spec, result worker.Result, outcome soak.Outcome) {
	dir := filepath.Join(c.evidenceDir(), filepath.FromSlash(spec.ID))
	save := func(name string, text []byte, err error) {
		if err = errors.Join(err, os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, name), text, 0o644)); err != nil {
			c.fail("saving the evidence: " + err.Error())
		}
	}
	again := []string{"--seed", fmt.Sprint(c.job.Soak.Seed), "--duration", c.job.Soak.Duration.String()}
	if failure := outcome.Failures[soak.Check(spec.ID)]; failure != nil {
		text, err := failure.History.Text()
		save(HistoryFile, text, err)
		again = []string{"--replay", filepath.Join(dir, HistoryFile), "--report-dir", c.job.ReportDir + "-replay"}
	}
	if soak.Check(spec.ID) == soak.OperationsEnd {
		var tried []byte
		for _, run := range slices.Concat(outcome.Coverage.Of(1), outcome.Coverage.Of(2), outcome.Coverage.Of(3)) {
			tried = fmt.Appendf(tried, "%4d  %s\n", outcome.Coverage[run], run)
		}
		save("tried.txt", tried, nil)
	}
	attempts := 0
	if result.Outcome.Executed() {
		attempts = 1
	}
	c.record(spec.ID, result, attempts)
	evidence := c.collectEvidence(spec.ID)
	c.updateSpec(spec.ID, func(s *results.Spec) { s.Evidence, s.Rerun = evidence, c.rerun(again...) })
}
