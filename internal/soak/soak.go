// Package soak plays random histories on a cluster, several at once, and holds each step against the model.
package soak

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/ops"
	"github.com/claimcheck/claimcheck/internal/soak/model"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/target"
)

const reportEvery = 30 * time.Second

// Options are what the user has asked of a soak.
type Options struct {
	// Duration is how long new steps are begun, and ShrinkFor how long each failure is then cut down.
	Duration, ShrinkFor time.Duration
	Seed                uint64
	// KeepGoing goes on after a failure.
	KeepGoing bool
	// Replay, if set, is played once in the place of random histories.
	Replay model.History
}

// Failure is the first history that has broken a check.
type Failure struct {
	Broken
	model.Shrunk
	// After is the time into the soak, and Steps the length of the history before it was cut down.
	After time.Duration
	Steps int
	// Count is the number of histories that have broken the check.
	Count int
}

// Outcome is all that a soak has seen.
type Outcome struct {
	Histories, Steps int
	// Held counts the times that each check was made and passed.
	Held     map[Check]int
	Failures map[Check]*Failure
	Coverage model.Coverage
	// Declined has what the driver turned down, although it had not been ruled out.
	Declined []capability.Need
	// Spoilt has the failures that something other than storage may have caused, and Leftovers the clean-ups that failed.
	Spoilt, Leftovers []string
	// Forced has what the clean-ups had to do that Kubernetes should have done.
	Forced []string
}

// Tally says how much has been tried.
func (o Outcome) Tally() string {
	return fmt.Sprintf("%d steps in %d histories, with %d pairs and %d triples of operations", o.Steps, o.Histories, len(o.Coverage.Of(2)), len(o.Coverage.Of(3)))
}

// soak is what the histories of one run share.
type soak struct {
	Options
	cluster  *target.Target
	lanes    int
	log      progress.Log
	restarts restarts
	// interrupted tells the end of the whole run from that of one history.
	interrupted func() bool

	// mu guards the rest.
	mu      sync.Mutex
	outcome Outcome
}

// Bound says how much a soak holds at once.
func Bound(cluster *target.Target, lanes int) string {
	largest := int64(abilitiesOf(cluster, nil).Largest) * unitOf(cluster)
	return fmt.Sprintf("at most %d volumes and %d snapshots at once, of up to %s each", lanes*model.MostVolumes, lanes*model.MostSnapshots, ops.ByteCount(largest))
}

// Run plays that many histories at once. Its error is about a replay that the target cannot follow.
func Run(ctx context.Context, cluster *target.Target, options Options, lanes int, log progress.Log) (Outcome, error) {
	s := &soak{Options: options, cluster: cluster, lanes: lanes, log: log, interrupted: func() bool { return ctx.Err() != nil },
		outcome: Outcome{Held: map[Check]int{}, Failures: map[Check]*Failure{}, Coverage: model.Coverage{}}}
	if s.Replay != nil {
		if err := s.Replay.Check(s.abilities()); err != nil {
			return s.outcome, fmt.Errorf("the history cannot be replayed here: %w", err)
		}
		began := time.Now()
		s.play(ctx, s.Replay, time.Time{}, func(failure Broken, played model.History) { s.noteFailure(failure, played, time.Since(began)) })
		return s.outcome, nil
	}
	s.explore(ctx)
	for _, spec := range Specs() {
		if failure := s.outcome.Failures[Check(spec.ID)]; failure != nil && s.ShrinkFor > 0 && ctx.Err() == nil {
			s.shrink(ctx, failure)
		}
	}
	return s.outcome, nil
}

func (s *soak) update(change func(*Outcome)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.outcome)
}

func (s *soak) abilities() (can model.Abilities) {
	s.update(func(o *Outcome) { can = abilitiesOf(s.cluster, o.Declined) })
	return can
}

func (s *soak) explore(ctx context.Context) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	began, generator := time.Now(), model.NewGenerator(s.Seed, s.abilities())
	deadline := began.Add(s.Duration)
	go wait.UntilWithContext(ctx, func(context.Context) { s.sayProgress(deadline) }, reportEvery)
	var lanes sync.WaitGroup
	for range s.lanes {
		lanes.Go(func() {
			for ctx.Err() == nil && time.Now().Before(deadline) {
				var history model.History
				var hindered bool
				s.update(func(o *Outcome) {
					history, hindered = generator.Next(), len(o.Leftovers) > 0 || len(o.Spoilt) >= s.lanes
				})
				// Going on would pass the bound, or only pile up the same trouble.
				if hindered {
					return
				}
				s.play(ctx, history, deadline, func(failure Broken, played model.History) {
					if s.noteFailure(failure, played, time.Since(began)); !s.KeepGoing {
						stop(errors.New("another history has failed"))
					}
				})
			}
		})
	}
	lanes.Wait()
}

func (s *soak) sayProgress(deadline time.Time) {
	s.update(func(o *Outcome) {
		if o.Steps > 0 {
			s.log.Say(fmt.Sprintf("%s; %s left", o.Tally(), max(0, time.Until(deadline)).Round(time.Second)))
		}
	})
}

func (s *soak) noteFailure(failure Broken, played model.History, after time.Duration) {
	s.log.Say(fmt.Sprintf("%s is broken at step %d of a history: %s\n%s", failure.Check, len(played), played[len(played)-1], failure.Seen))
	s.update(func(o *Outcome) {
		if o.Failures[failure.Check] == nil {
			o.Failures[failure.Check] = &Failure{Broken: failure, Shrunk: model.Shrunk{History: played}, After: after, Steps: len(played)}
		}
		o.Failures[failure.Check].Count++
	})
}

// shrink keeps what was seen at the end of the shortest history. What it plays does not count as soaking.
func (s *soak) shrink(ctx context.Context, failure *Failure) {
	ctx, cancel := context.WithTimeout(ctx, s.ShrinkFor)
	defer cancel()
	s.log.Say(fmt.Sprintf("cutting the %d steps that broke %s down, for up to %s", failure.Steps, failure.Check, s.ShrinkFor))
	defer s.log.Show("cutting the history down")()
	aside := &soak{Options: s.Options, cluster: s.cluster, interrupted: s.interrupted, outcome: Outcome{Held: map[Check]int{}, Coverage: model.Coverage{}, Declined: slices.Clone(s.outcome.Declined)}}
	seen := map[string]Broken{failure.History.String(): failure.Broken}
	// The likeliest histories come first, and more beside them would only slow them down. A wait that runs out takes no work.
	atOnce := max(1, s.lanes/2)
	if failure.Check == OperationsEnd || failure.Check == NothingLeft {
		atOnce = s.lanes
	}
	failure.Shrunk = model.Shrink(ctx, failure.History, s.abilities(), atOnce, func(ctx context.Context, history model.History) (failed model.History) {
		if !failure.Check.isMadeBy(history) {
			return nil
		}
		aside.play(ctx, history, time.Time{}, func(again Broken, played model.History) {
			if again.Check == failure.Check {
				aside.update(func(*Outcome) { failed, seen[played.String()] = played, again })
			}
		})
		return failed
	})
	failure.Broken = seen[failure.History.String()]
	s.outcome.Leftovers = append(s.outcome.Leftovers, aside.outcome.Leftovers...)
	s.outcome.Forced = append(s.outcome.Forced, aside.outcome.Forced...)
}
