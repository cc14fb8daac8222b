package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/claimcheck/claimcheck/hack/internal/trial"
	"github.com/claimcheck/claimcheck/internal/results"
)

// rounds is odd, so that a median is a time that was measured.
const rounds = 3

// Work is something that both releases are timed on. The earlier one's flags choose the specs for both.
type Work struct {
	Name, Title string
	Flags       []string
	// Fault, if set, makes the time that of the slowest report of a defect.
	Fault string
}

// Works are those of a comparison.
var Works = []Work{
	{Name: "core", Title: "The core specs", Flags: []string{core}},
	{Name: "all", Title: "Every spec"},
	{Name: "defect", Title: "The slowest report of a defect", Flags: []string{"--spec=expansion/online,expansion/block"}, Fault: "expand-noop"},
}

// Row has the times of one work, in the order of the rounds.
type Row struct {
	Title            string
	Earlier, Present []time.Duration
	// Floor has those of the slowest spec alone, with its cluster.
	Floor []time.Duration
	// Memory is the most that the present claimcheck took.
	Memory int64
}

// Compare lets the two releases take turns, so that a machine whose speed drifts slows both alike. With an error, it returns the rows that are whole.
func Compare(ctx context.Context, earlier, present trial.Command, works []Work) (rows []Row, err error) {
	for name, command := range map[string]trial.Command{"warm-up-earlier": earlier, "warm-up": present} {
		if _, err := take(ctx, command, name, []string{warmUp}); err != nil {
			return nil, err
		}
	}
	for _, work := range works {
		row, err := work.compare(ctx, earlier, present)
		if err != nil {
			return rows, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func (w Work) compare(ctx context.Context, earlier, present trial.Command) (row Row, err error) {
	for round := 1; round <= rounds; round++ {
		name := fmt.Sprint(w.Name, "-", round)
		before, err := w.take(ctx, earlier, name+"-earlier", w.Flags)
		if err != nil {
			return row, err
		}
		specs := chosen(before.Run)
		now, err := w.take(ctx, present, name, []string{"--spec=" + strings.Join(specs, ",")})
		if err != nil {
			return row, err
		}
		row.Title, row.Memory = fmt.Sprintf("%s (%s)", w.Title, results.Plural(len(specs), "spec")), max(row.Memory, now.Usage.Processes)
		row.Earlier, row.Present = append(row.Earlier, before.Elapsed), append(row.Present, now.Elapsed)
		if slices.Contains(w.Flags, core) {
			floor, err := take(ctx, present, name+"-floor", []string{"--spec=" + slowestFirst(now.Run)[0].ID})
			if err != nil {
				return row, err
			}
			row.Floor = append(row.Floor, floor.Elapsed)
		}
	}
	return row, nil
}

func (w Work) take(ctx context.Context, command trial.Command, name string, flags []string) (m Measure, err error) {
	if w.Fault == "" {
		return take(ctx, command, name, flags)
	}
	if m.Run, err = command.Run(ctx, name, append([]string{"--fault=" + w.Fault}, flags...)...); err == nil {
		m.Elapsed, err = slowestReport(m.Run)
	}
	return m, err
}

// slowestReport is the longest step in which a spec has failed. The defect cannot have shown before that step began.
func slowestReport(run results.Run) (longest time.Duration, err error) {
	for _, id := range chosen(run) {
		spec := run.Spec(id)
		steps := slices.DeleteFunc(slices.Clone(spec.Steps), func(step results.Step) bool { return step.Text == "cleaning up" })
		if spec.Outcome != results.Failed || len(steps) == 0 {
			return 0, fmt.Errorf("%s is %s, and should have failed in one of its steps", id, spec.Outcome)
		}
		longest = max(longest, time.Duration(steps[len(steps)-1].Seconds*float64(time.Second)))
	}
	return longest, nil
}

func chosen(run results.Run) (ids []string) {
	for _, spec := range run.Specs {
		if spec.Outcome != results.Skipped && spec.Outcome != results.NotCovered {
			ids = append(ids, spec.ID)
		}
	}
	return ids
}
