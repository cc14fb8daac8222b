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
	// Held says that the history was played again to its end, and that nothing has failed since.
	Held bool
}

// Shrink tries shorter histories, that many at once, until none is left or ctx ends.
func Shrink(ctx context.Context, failing History, abilities Abilities, atOnce int, retry Retry) Shrunk {
	best, tried := Shrunk{History: failing}, map[string]bool{}
	for ctx.Err() == nil {
		round := best.nextRound(abilities, atOnce, tried)
		if len(round) == 0 {
			best.Minimal = best.Recurred
			break
		}
		best.play(ctx, round, tried, retry)
	}
	best.Held = !best.Recurred && tried[failing.Possible(abilities).String()]
	return best
}

// nextRound has a history with a restart alone, since the others would have that restart among their steps too.
func (s *Shrunk) nextRound(abilities Abilities, atOnce int, tried map[string]bool) (round []History) {
	for _, candidate := range s.candidates() {
		candidate = candidate.Possible(abilities)
		alone := slices.ContainsFunc(candidate, isRestart)
		if len(candidate) == 0 || tried[candidate.String()] || alone && len(round) > 0 {
			continue
		}
		if round, tried[candidate.String()] = append(round, candidate), true; alone || len(round) == atOnce {
			break
		}
	}
	return round
}

// play ends the round as soon as a shorter history has failed. Those that this cuts off count as untried.
func (s *Shrunk) play(ctx context.Context, round []History, tried map[string]bool, retry Retry) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	var mu sync.Mutex
	var playing sync.WaitGroup
	for _, candidate := range round {
		playing.Go(func() {
			failure := retry(ctx, candidate)
			mu.Lock()
			defer mu.Unlock()
			tried[candidate.String()] = ctx.Err() == nil
			if s.Recurred = s.Recurred || len(failure) > 0; len(failure) > 0 && len(failure) < len(s.History) {
				s.History = failure
				end()
			}
		})
	}
	playing.Wait()
}

func isRestart(step Step) bool { return slices.Contains(Restarts, step.Do) }

// undisturbed is the history without its restarts, and with no call lost or repeated.
func (h History) undisturbed() History {
	calm := slices.DeleteFunc(slices.Clone(h), isRestart)
	for i := range calm {
		calm[i].Calls = ""
	}
	return calm
}

// candidates come boldest first. Most defects need no disturbance, and only the steps that made the volume.
func (s *Shrunk) candidates() (all []History) {
	h := s.History
	last, line := len(h)-1, h.ancestry()
	makesLine := func(step Step) bool { return slices.Contains(line, step.New) }
	// essential leaves out what has only used a volume, but for one kind of step.
	essential := func(also Kind) History {
		kept := h.keep(func(i int, step Step) bool {
			return i == last || makesLine(step) || slices.Contains(line, step.On) && (step.Do == Write || step.Do == Clone || step.Do == also) || isRestart(step) && step.Do == also
		})
		for i, step := range kept {
			// A clone has also unmounted its source.
			if step.Do == Clone && also != Clone && !makesLine(step) {
				kept[i] = Step{Do: Unmount, On: step.On}
			}
		}
		return kept
	}
	all = append(all, h.keep(func(i int, step Step) bool { return i == last || makesLine(step) }), essential(""))
	all = append(all, h.endingsOnANewVolume()...)
	for _, step := range slices.Backward(h) {
		all = append(all, essential(step.Do))
	}
	all = append(all, h.keep(func(_ int, step Step) bool {
		return makesLine(step) || slices.Contains(line, step.On) || isRestart(step)
	}), h)
	for left := range slices.Backward(h) {
		all = append(all, h.keep(func(i int, _ Step) bool { return i != left }))
	}
	var calm []History
	for _, candidate := range all {
		calm = append(calm, candidate.undisturbed())
	}
	// The boldest two are worth a try with their disturbances before the rest without.
	return slices.DeleteFunc(slices.Concat(calm[:2], all[:2], calm[2:], all[2:]), func(candidate History) bool { return len(candidate) > len(h) || s.Recurred && len(candidate) == len(h) })
}

// endingsOnANewVolume gives a volume that was never copied the last few steps of the one that failed.
// Leaving a step out cannot do that, since all that follows a copy goes with it.
func (h History) endingsOnANewVolume() (all []History) {
	const longest = 3
	last, state := h[len(h)-1], NewState(Everything())
	for _, step := range h[:len(h)-1] {
		state.Apply(step)
	}
	volume := state.Objects[last.On]
	if last.On == 0 || volume.Snapshot || volume.InSet {
		return nil
	}
	own := h.keep(func(i int, step Step) bool {
		return i == len(h)-1 || step.On == last.On && step.New == 0 && step.Do != Write
	})
	for count := 1; count <= min(longest, len(own)); count++ {
		all = append(all, slices.Concat(History{{Do: Create, New: last.On, Mode: volume.Mode}, {Do: Write, On: last.On}}, own[len(own)-count:]))
	}
	return all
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
