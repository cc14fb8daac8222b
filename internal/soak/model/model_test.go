package model

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func anyAbilities(t *rapid.T) Abilities {
	can := Everything()
	can.Kinds = slices.DeleteFunc(can.Kinds, func(kind Kind) bool {
		return !slices.Contains([]Kind{Create, Write, Mount, Unmount, Delete, RestartContainer}, kind) && rapid.Bool().Draw(t, "lacks "+string(kind))
	})
	can.Modes, can.Largest = can.Modes[:rapid.IntRange(1, 3).Draw(t, "modes")], rapid.IntRange(1, LargestSize).Draw(t, "largest")
	for _, ability := range []*bool{&can.GrowsInUse, &can.GrowsIdle, &can.RestoresLarger, &can.Tap} {
		*ability = rapid.Bool().Draw(t, "ability")
	}
	return can
}

func series(seed uint64, can Abilities, count int) (all []History) {
	for generator := NewGenerator(seed, can); len(all) < count; {
		all = append(all, generator.Next())
	}
	return all
}

func anyHistory(t *rapid.T) History {
	return rapid.SampledFrom(series(rapid.Uint64().Draw(t, "seed"), Everything(), 6)).Draw(t, "history")
}

func TestHistoriesFollowFromTheSeedAndAskOnlyForWhatIsOffered(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		g, can, seed := NewWithT(t), anyAbilities(t), rapid.Uint64().Draw(t, "seed")
		all := series(seed, can, 8)
		g.Expect(series(seed, can, 8)).To(Equal(all))
		g.Expect(series(seed+1, can, 8)).NotTo(Equal(all))
		for _, history := range all {
			g.Expect(history.Check(can)).To(Succeed())
			g.Expect(history).To(HaveEach(HaveField("Do", BeElementOf(can.Kinds))))
		}
	})
}

func TestOnlyAWriteChangesContentAndACopyHasItsSources(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		g, state := NewWithT(t), NewState(Everything())
		for _, step := range anyHistory(t) {
			before := maps.Clone(state.Objects)
			state.Apply(step)
			for id, now := range state.Objects {
				was, old := before[id]
				if !old {
					was = before[step.On]
				}
				g.Expect(now.Content != was.Content).To(Equal(step.Do == Write && id == step.On), "%s, object %d", step, id)
				g.Expect(now.Size).To(BeElementOf(max(was.Size, 1), was.Size+1))
				g.Expect(now.Size > was.Size && old).To(Equal(step.Do == Grow && id == step.On))
				g.Expect(now.Size).To(BeNumerically("<=", LargestSize))
				g.Expect(now.Pods).To(BeElementOf(0, 1, 2))
			}
			g.Expect(len(state.IDs(false)) <= MostVolumes && len(state.IDs(true)) <= MostSnapshots).To(BeTrue())
		}
	})
}

func TestPreferringWhatIsNewCoversMore(t *testing.T) {
	cover := func(histories []History) (runs int) {
		byMode := NewGenerator(0, Everything())
		for _, history := range histories {
			d := draft{Generator: byMode, state: NewState(Everything()), trails: Trails{}}
			for _, step := range history {
				d.take(step)
			}
		}
		for _, covered := range byMode.planned {
			runs += len(covered.Of(2)) + len(covered.Of(3))
		}
		return runs
	}
	var forgetful []History
	for seed := range uint64(40) {
		forgetful = append(forgetful, series(seed, Everything(), 1)...)
	}
	NewWithT(t).Expect(cover(series(1, Everything(), 40))).To(BeNumerically(">", cover(forgetful)*6/5))
}

// failsAfter stands for a defect that shows once those kinds have come in that order.
func failsAfter(needed []Kind) Retry {
	return func(_ context.Context, history History) History {
		rest := needed
		for i, step := range history {
			if step.Do == rest[0] {
				if rest = rest[1:]; len(rest) == 0 {
					return history[:i+1]
				}
			}
		}
		return nil
	}
}

func TestAShrunkHistoryStillFailsAndNeedsEveryStep(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		g, ctx, history := NewWithT(t), context.Background(), anyHistory(t)
		needed := []Kind{history[len(history)-1].Do}
		for _, step := range slices.Backward(history[:len(history)-1]) {
			if len(needed) < 3 && rapid.Bool().Draw(t, "needed") {
				needed = slices.Insert(needed, 0, step.Do)
			}
		}
		retry := failsAfter(needed)
		shrunk := Shrink(ctx, retry(ctx, history), Everything(), rapid.IntRange(1, 8).Draw(t, "at once"), retry)
		g.Expect(shrunk.Recurred && shrunk.Minimal).To(BeTrue())
		g.Expect(shrunk.History.Check(Everything())).To(Succeed())
		g.Expect(retry(ctx, shrunk.History)).To(Equal(shrunk.History))
		for left := range shrunk.History {
			g.Expect(retry(ctx, slices.Delete(slices.Clone(shrunk.History), left, left+1).Possible(Everything()))).To(BeEmpty())
		}
	})
}

func TestNoHistoryIsRetriedBesideARestart(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		best, tried := Shrunk{History: anyHistory(t)}, map[string]bool{}
		for round := best.nextRound(Everything(), 4, tried); len(round) > 0; round = best.nextRound(Everything(), 4, tried) {
			NewWithT(t).Expect(len(round) == 1 || !slices.ContainsFunc(slices.Concat(round...), isRestart)).To(BeTrue())
		}
	})
}

func TestAFailureThatDoesNotComeBackKeepsItsHistory(t *testing.T) {
	history := series(1, Everything(), 1)[0]
	shrunk := Shrink(t.Context(), history, Everything(), 4, func(context.Context, History) History { return nil })
	NewWithT(t).Expect(shrunk).To(Equal(Shrunk{History: history, Held: true}))
}

func TestAHistoryThatWasCutOffIsNotSaidToHold(t *testing.T) {
	ctx, end := context.WithCancel(t.Context())
	history := series(1, Everything(), 1)[0]
	shrunk := Shrink(ctx, history, Everything(), 100, func(context.Context, History) History {
		end()
		return nil
	})
	NewWithT(t).Expect(shrunk).To(Equal(Shrunk{History: history}))
}

func TestAFileReadsBackAsPeopleSaveIt(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		g, history := NewWithT(t), anyHistory(t)
		text, err := history.Text()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(parse(text)).To(Equal(history))
		g.Expect(parse(append([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...))).To(Equal(history))
		text[rapid.IntRange(0, len(text)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		if damaged, err := parse(text); err == nil {
			g.Expect(damaged.Check(Everything())).To(Succeed())
		}
	})
}

func TestABadFileSaysWhatIsWrong(t *testing.T) {
	for text, wanted := range map[string]string{
		"":                                       "no steps",
		"version: 2\nsteps: [{do: read}]":        "version 2",
		"version: 1\nsteps: [{do: fly}]":         `step 1 (fly): "fly" is no step`,
		"version: 1\nsteps: [{do: grow, on: 1}]": "1 does not exist then",
		"version: 1\nsteps: [{do: create, new: 1, mode: block, size: 3}]": "field size not found",
	} {
		_, err := parse([]byte(text))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(wanted)))
	}
}

func TestARestartIsListedWhereAReplayNeedsIt(t *testing.T) {
	g, create, restart := NewWithT(t), Step{Do: Create, New: 1, Mode: Block}, Step{Do: RestartDriver}
	grow := Step{Do: Grow, On: 1}
	g.Expect(History{}.With(create, []Kind{RestartDriver}, false)).To(Equal(History{create, restart}))
	g.Expect(History{create}.With(grow, []Kind{RestartDriver}, true)).To(Equal(History{create, restart, grow}))
	g.Expect(History{create}.With(restart, []Kind{RestartDriver}, false)).To(Equal(History{create, restart}))
	g.Expect(History{create}.With(restart, nil, false)).To(Equal(History{create}))
}

func TestRunsTellACopyFromItsSource(t *testing.T) {
	covered, trails := Coverage{}, Trails{}
	for _, step := range (History{{Do: Create, New: 1}, {Do: Clone, On: 1, New: 2}, {Do: Clone, On: 1, New: 3},
		{Do: TakeSnapshot, On: 2, New: 4}, {Do: Grow, On: 2}, {Do: Restore, On: 4, New: 5}}) {
		covered.Add(trails, step)
	}
	NewWithT(t).Expect(covered.Of(3)).To(ConsistOf("create > be-cloned > clone", "create > clone > snapshot", "clone > snapshot > grow", "snapshot > grow-source > restore"))
}

func TestOnlyACopyOfWrittenDataCanBeUntrue(t *testing.T) {
	g, create, write := NewWithT(t), Step{Do: Create, New: 1, Mode: Block}, Step{Do: Write, On: 1}
	take, restore := Step{Do: TakeSnapshot, On: 1, New: 2}, Step{Do: Restore, On: 2, New: 3}
	g.Expect(History{create, write, take, restore}.Copies()).To(BeTrue())
	g.Expect(History{create, take, write, restore}.Copies()).To(BeFalse())
	g.Expect(History{create, write, take}.Copies()).To(BeFalse())
	g.Expect(History{create, write}.Writes()).To(BeTrue())
	g.Expect(History{create, take}.Writes()).To(BeFalse())
}

func TestCopiesThatTheFailureDoesNotNeedAreLeftOut(t *testing.T) {
	history := History{{Do: Create, New: 1, Mode: Block}, {Do: Write, On: 1}, {Do: Clone, On: 1, New: 2}, {Do: Clone, On: 2, New: 3},
		{Do: Grow, On: 3}, {Do: Share, On: 3}, {Do: Unmount, On: 3}}
	NewWithT(t).Expect(Shrink(t.Context(), history, Everything(), 2, failsAfter([]Kind{Share, Unmount})).History).To(
		Equal(History{{Do: Create, New: 3, Mode: Block}, {Do: Share, On: 3}, {Do: Unmount, On: 3}}))
}
