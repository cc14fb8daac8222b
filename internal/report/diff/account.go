package diff

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/claimcheck/claimcheck/internal/results"
)

// Account is a Diff as its reader is told it. Each format renders it, and JSON is its own form.
type Account struct {
	Comparisons []Chapter `json:"comparisons"`
	// Counts are of specs.
	Counts Counts `json:"counts"`
	// Gaps say why there is no verdict on the whole.
	Gaps []string `json:"gaps"`
}

// Counts has the number of differences of each kind.
type Counts struct {
	Regressions      int `json:"regressions"`
	Fixes            int `json:"fixes"`
	BehaviourChanges int `json:"behaviourChanges"`
	StillFailing     int `json:"stillFailing"`
}

// Chapter is about two runs. One of them is nil if only one side has the version.
type Chapter struct {
	Old *Tested `json:"old"`
	New *Tested `json:"new"`
	// Note says why the two could not be compared spec by spec.
	Note string `json:"note,omitempty"`
	// Changes has those that need action first.
	Changes []Change `json:"changes"`
}

// Tested says what a run was of, and how it ended.
type Tested struct {
	Kubernetes    string `json:"kubernetes"`
	Driver        string `json:"driver"`
	DriverVersion string `json:"driverVersion,omitempty"`
	Fault         string `json:"fault,omitempty"`
	Verdict       string `json:"verdict"`
	Tally         string `json:"tally"`
}

// Account puts the differences into words.
func (d Diff) Account() Account {
	a := Account{Gaps: append([]string{}, d.Gaps()...), Counts: Counts{
		Regressions: d.Count(Regression), Fixes: d.Count(Fix), BehaviourChanges: d.Count(BehaviourChange), StillFailing: d.Count(StillFailing)}}
	for _, c := range d {
		a.Comparisons = append(a.Comparisons, c.chapter())
	}
	return a
}

func (c Comparison) chapter() Chapter {
	chapter := Chapter{Old: tested(c.Old), New: tested(c.New), Changes: []Change{}}
	regressions := c.ofKind(Regression)
	lost := results.Plural(len(regressions), "regression")
	switch {
	case c.New == nil:
		chapter.Note = fmt.Sprintf("The new results lack this version: %s.", lost)
	case whyNotRun(c.New) != "" && c.Old != nil && whyNotRun(c.Old) != "":
		chapter.Note = fmt.Sprintf("Not run on either side (%s), so nothing was compared.", whyNotRun(c.New))
	case whyNotRun(c.New) != "":
		chapter.Note = fmt.Sprintf("Not run in the new results (%s): %s.", whyNotRun(c.New), lost)
	case c.Old == nil:
		chapter.Note, chapter.Changes = "Only the new results have this version.", c.changes(regressions)
	case whyNotRun(c.Old) != "":
		chapter.Note, chapter.Changes = fmt.Sprintf("Not run in the old results (%s).", whyNotRun(c.Old)), c.changes(regressions)
	default:
		chapter.Changes = c.changes(c.Differences)
	}
	return chapter
}

func tested(run *results.Run) *Tested {
	if run == nil {
		return nil
	}
	judged := results.Judge(results.File{Runs: []results.Run{*run}}, false)
	return &Tested{Kubernetes: run.Kubernetes, Driver: run.Driver, DriverVersion: run.Environment.DriverVersion, Fault: run.Fault,
		Verdict: judged.Verdict.String(), Tally: judged.Tally()}
}

func (t Tested) String() string {
	text := fmt.Sprintf("%s (%s), with the driver %s", t.Verdict, t.Tally, cmp.Or(t.Driver, "unknown"))
	if t.DriverVersion != "" {
		text += " (" + t.DriverVersion + ")"
	}
	if t.Fault != "" {
		text += " and the seeded fault " + t.Fault
	}
	return text
}

func (c Chapter) title() string {
	if c.Old != nil && c.New != nil && c.Old.Kubernetes != c.New.Kubernetes {
		return fmt.Sprintf("Kubernetes %s to %s", c.Old.Kubernetes, c.New.Kubernetes)
	}
	return "Kubernetes " + cmp.Or(c.New, c.Old).Kubernetes
}

// opening names the drivers and the verdicts, and says if there is nothing more to tell.
func (c Chapter) opening() (lines []string) {
	if c.Old != nil {
		lines = append(lines, "Old: "+c.Old.String())
	}
	if c.New != nil {
		lines = append(lines, "New: "+c.New.String())
	}
	if c.Note != "" || len(c.Changes) == 0 {
		lines = append(lines, cmp.Or(c.Note, "No differences."))
	}
	return lines
}

// conclusion is the tally in a line.
func (a Account) conclusion() string {
	fixes := fmt.Sprintf("%d fixes", a.Counts.Fixes)
	if a.Counts.Fixes == 1 {
		fixes = "1 fix"
	}
	parts := []string{results.Plural(a.Counts.Regressions, "regression"), fixes, results.Plural(a.Counts.BehaviourChanges, "change") + " of behaviour"}
	if a.Counts.StillFailing > 0 {
		parts = append(parts, fmt.Sprintf("%d still failing", a.Counts.StillFailing))
	}
	if len(a.Gaps) > 0 {
		return "No verdict on the whole. In what could be compared: " + strings.Join(parts, ", ")
	}
	return strings.Join(parts, ", ")
}
