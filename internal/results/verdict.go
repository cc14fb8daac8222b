package results

import (
	"fmt"
	"slices"
	"strings"
)

// Verdict is what a set of results says as a whole.
type Verdict int

// The verdicts. The zero value is NoVerdict, so that one that was never set cannot pass a gate.
const (
	NoVerdict Verdict = iota
	Conforms
	Fails
)

// ExitCode is the exit status that stands for the verdict.
func (v Verdict) ExitCode() int {
	switch v {
	case Conforms:
		return 0
	case Fails:
		return 1
	default:
		return 2
	}
}

func (v Verdict) String() string {
	switch v {
	case Conforms:
		return "Conforms"
	case Fails:
		return "Fails"
	default:
		return "No verdict"
	}
}

// Judgement is a verdict and its grounds. Its texts are single lines that are safe to print.
type Judgement struct {
	Verdict Verdict
	// Reasons say why the verdict is not Conforms, failures first.
	Reasons []string
	// Gaps are the reasons that are not failures.
	Gaps []string
	// Notes do not change the verdict, but it misleads without them: excused versions, a seeded fault.
	Notes []string
	// Excused are the notes on versions that could not run.
	Excused []string
	Counts  Counts
}

// Counts is the number of results with each outcome.
type Counts map[Outcome]int

// Count counts the outcomes in the runs.
func Count(runs ...Run) Counts {
	counts := Counts{}
	for _, run := range runs {
		for _, spec := range run.Specs {
			counts[spec.Outcome]++
		}
	}
	return counts
}

// Executed is the number of results that come from running a spec.
func (c Counts) Executed() int {
	total := 0
	for outcome, n := range c {
		if outcome.Executed() {
			total += n
		}
	}
	return total
}

// String gives the counts in a line: passed and failed always, the other outcomes if there are any.
func (c Counts) String() string {
	var parts []string
	for _, outcome := range Outcomes {
		if outcome == Passed || outcome == Failed || c[outcome] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", c[outcome], outcome))
		}
	}
	return strings.Join(parts, ", ")
}

// Tally gives the counts in a line, such as "27 passed, 0 failed, 1 not-applicable".
func (j Judgement) Tally() string {
	return j.Counts.String()
}

// Findings are the lines that belong next to the verdict: the reasons, then the notes.
func (j Judgement) Findings() []string {
	return slices.Concat(j.Reasons, j.Notes)
}

// ExcuseUnavailable records that the user accepts the versions that could not run on their host.
func (f *File) ExcuseUnavailable() {
	for i := range f.Runs {
		f.Runs[i].AllowUnavailable = f.Runs[i].Unavailable != ""
	}
}

// Judge gives the verdict on f. A version that is unavailable withholds it,
// unless allowUnavailable or the run's own AllowUnavailable excuses it.
func Judge(f File, allowUnavailable bool) Judgement {
	var failures, gaps, excused findings
	for _, run := range OldestFirst(f.Runs) {
		if failed := run.specsWith(Failed); len(failed) > 0 {
			failures.add(run, Plural(len(failed), "spec")+" failed: "+someOf(failed))
		}
		switch {
		case run.Unavailable != "" && (allowUnavailable || run.AllowUnavailable):
			excused.add(run, "not run, which was allowed: "+Brief(run.Unavailable))
		case run.Unavailable != "":
			gaps.add(run, "not run: "+Brief(run.Unavailable))
		case run.isLost():
			gaps.add(run, "not run: "+lostJob)
			continue
		case len(run.Specs) == 0 && len(run.Errors) == 0:
			gaps.add(run, "the run has no specs")
		default:
			if pending := run.specsWith(NotRun); len(pending) > 0 {
				gaps.add(run, Plural(len(pending), "planned spec")+" did not run: "+someOf(pending))
			} else if Count(run).Executed() == 0 && len(run.Errors) == 0 {
				gaps.add(run, NothingExecutedMessage)
			} else if run.UsersDriver && run.usedDriver() == 0 && len(run.Errors) == 0 {
				gaps.add(run, "no spec that was executed used the driver")
			}
		}
		for _, message := range run.Errors {
			gaps.add(run, Brief(message))
		}
		if !run.CleanedUp {
			gaps.add(run, UncleanMessage)
		}
	}

	j := Judgement{
		Gaps:    gaps.lines(),
		Notes:   append(excused.lines(), setupNotes(f.Runs)...),
		Excused: excused.lines(),
		Counts:  Count(f.Runs...),
	}
	// As when every version was excused.
	if j.Counts.Executed() == 0 && len(j.Gaps) == 0 {
		j.Gaps = []string{NothingExecutedMessage}
	}
	j.Reasons = append(failures.lines(), j.Gaps...)
	switch {
	case j.Counts[Failed] > 0:
		j.Verdict = Fails
	case len(j.Reasons) == 0:
		j.Verdict = Conforms
	}
	return j
}

// The reasons for no verdict that no field of the results spells out.
const (
	UncleanMessage         = "clean-up did not finish, so something may be left behind"
	NothingExecutedMessage = "no spec was executed"
)

// NoLongerFailsMessage is the remark on a spec that has begun to pass.
const NoLongerFailsMessage = "passes although the driver config accepts its failure; take it out of accept"

// UntestedMessage names the keys of a driver config that no spec looks at.
func UntestedMessage(keys []string) string {
	return "not tested, although the driver config gives them: " + Brief(strings.Join(keys, ", "))
}

func (r Run) usedDriver() (count int) {
	for _, spec := range r.Specs {
		if spec.UsedDriver && spec.Outcome.Executed() {
			count++
		}
	}
	return count
}

// addGateNotes says how much of the verdict is about the user's driver, and what they have excused.
func (f *findings) addGateNotes(run Run) {
	if executed := Count(run).Executed(); run.UsersDriver && executed > 0 {
		f.add(run, fmt.Sprintf("%d of %s used the driver %s", run.usedDriver(), Plural(executed, "executed spec"), Brief(run.Driver)))
	}
	if accepted := run.specsWith(Accepted); len(accepted) > 0 {
		f.add(run, Plural(len(accepted), "failure")+" accepted: "+someOf(accepted))
	}
	for _, spec := range run.Specs {
		if spec.NoLongerFails {
			f.add(run, Brief(spec.ID)+" "+NoLongerFailsMessage)
		}
	}
	if len(run.Filter.Skip) > 0 {
		f.add(run, "skipped: "+Brief(strings.Join(run.Filter.Skip, ", ")))
	}
	if len(run.Untested) > 0 {
		f.add(run, UntestedMessage(run.Untested))
	}
}

// setupNotes point out what makes the runs unfit to be read as one driver's plain results.
func setupNotes(runs []Run) []string {
	var setups, drivers findings
	for _, run := range OldestFirst(runs) {
		setups.addCauseNotes(run)
		setups.addGateNotes(run)
		if run.UpgradedFrom != "" {
			setups.add(run, "upgraded in place from "+Brief(run.UpgradedFrom))
		}
		if run.Fault != "" {
			setups.add(run, "ran with the seeded fault "+Brief(run.Fault))
		}
		if run.Repeat > 1 {
			setups.add(run, fmt.Sprintf("each spec was to run %d times", run.Repeat))
			for _, spec := range run.Specs {
				if spec.Failures > 0 {
					setups.add(run, Brief(spec.ID)+": "+spec.FailureRate())
				}
			}
		}
		if run.Driver != "" {
			drivers.add(run, "ran with the driver "+Brief(run.Driver))
		}
	}
	if len(drivers.texts) > 1 {
		return append(setups.lines(), drivers.lines()...)
	}
	return setups.lines()
}

func (r Run) specsWith(outcome Outcome) []string {
	var ids []string
	for _, spec := range r.Specs {
		if spec.Outcome == outcome {
			ids = append(ids, Brief(spec.ID))
		}
	}
	slices.Sort(ids)
	return ids
}

func someOf(ids []string) string {
	const shown = 3
	if len(ids) <= shown {
		return strings.Join(ids, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(ids[:shown], ", "), len(ids)-shown)
}

// findings gathers statements about runs, so that one that holds for many versions is made once.
type findings struct {
	texts    []string
	versions map[string][]string
}

func (f *findings) add(run Run, text string) {
	if f.versions == nil {
		f.versions = map[string][]string{}
	}
	if f.versions[text] == nil {
		f.texts = append(f.texts, text)
	}
	f.versions[text] = append(f.versions[text], Brief(run.Kubernetes))
}

func (f *findings) lines() []string {
	var lines []string
	for _, text := range f.texts {
		lines = append(lines, strings.Join(slices.Compact(f.versions[text]), ", ")+": "+text)
	}
	return lines
}
