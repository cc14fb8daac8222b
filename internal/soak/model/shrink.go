package model

import (
	"context"
	"slices"
	"sync"
)

// Retry plays a history. If that fails as the first did, it returns the steps up to the failure, and otherwise none.
type Retry func(context.Context, History) History

// Shrunk is the shortest history that was seen to fail.
type Shrunk struct {
	History History
	// Recurred is false if no history has failed a second time. Minimal says that no single step can be left out.
	Recurred, Minimal bool
}

// Shrink tries shorter histories, that many at once, until none is left or ctx ends.
func Shrink(ctx context.Context, failing History, abilities Abilities, atOnce int, retry Retry) Shrunk {
	best, tried := Shrunk{History: failing}, map[string]bool{}
	for ctx.Err() == nil {
		var round []History
		for _, candidate := range best.candidates() {
			if candidate = candidate.Possible(abilities); len(round) < atOnce && len(candidate) > 0 && !tried[candidate.String()] {
				round, tried[candidate.String()] = append(round, candidate), true
			}
		}
		if len(round) == 0 {
			best.Minimal = best.Recurred
			break
		}
		failures := make([]History, len(round))
		var playing sync.WaitGroup
		for i, candidate := range round {
			playing.Go(func() { failures[i] = retry(ctx, candidate) })
		}
		playing.Wait()
		for _, failure := range failures {
			if best.Recurred = best.Recurred || len(failure) > 0; len(failure) > 0 && len(failure) < len(best.History) {
				best.History = failure
			}
		}
	}
	return best
}

// candidates come boldest first, since a round takes as long as its longest history. Most defects need only the steps that made the volume.
func (s Shrunk) candidates() (all []History) {
	h := s.History
	last, line := len(h)-1, h.ancestry()
	if !s.Recurred {
		all = append(all, h)
	}
	makesLine := func(step Step) bool { return slices.Contains(line, step.New) }
	// essential leaves out what has only used a volume, but for one kind of step.
	essential := func(also Kind) History {
		return h.keep(func(i int, step Step) bool {
			return i == last || makesLine(step) || slices.Contains(line, step.On) && (step.Do == Write || step.Do == also) || step.On == 0 && step.New == 0 && step.Do == also
		})
	}
	all = append(all, h.keep(func(i int, step Step) bool { return i == last || makesLine(step) }), essential(""),
		h.keep(func(_ int, step Step) bool {
			return makesLine(step) || slices.Contains(line, step.On) || step.On == 0 && step.New == 0
		}))
	for _, step := range slices.Backward(h) {
		all = append(all, essential(step.Do))
	}
	for left := range slices.Backward(h) {
		all = append(all, h.keep(func(i int, _ Step) bool { return i != left }))
	}
	return slices.DeleteFunc(all, func(candidate History) bool { return s.Recurred && len(candidate) == len(h) })
}

func (h History) keep(wanted func(int, Step) bool) (kept History) {
	for i, step := range h {
		if wanted(i, step) {
			kept = append(kept, step)
		}
	}
	return kept
}

// ancestry lists the objects of the last step, and those that they were copied from.
func (h History) ancestry() []int {
	line := []int{h[len(h)-1].On, h[len(h)-1].New}
	for _, step := range slices.Backward(h) {
		if step.New != 0 && slices.Contains(line, step.New) {
			line = append(line, step.On)
		}
	}
	return slices.DeleteFunc(line, func(id int) bool { return id == 0 })
}
