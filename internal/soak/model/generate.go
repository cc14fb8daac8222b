package model

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

const (
	// operationsPerHistory leaves out the writes, and keeps a history short enough to be cut down quickly.
	operationsPerHistory = 8
	// novelty is how much likelier a step is for each run that it would be the first to end.
	novelty = 5
	// The last of each restartEvery histories has a restart, which holds up all of them. One step in tapEvery has its calls disturbed.
	restartEvery, tapEvery = 6, 4
)

// weights favour what copies or resizes data, which is where drivers keep state. The rest have 1.
var weights = map[Kind]float64{Grow: 4, TakeSnapshot: 3, Restore: 4, Clone: 3, Move: 2, Share: 1.5, Create: 0.5, CreateSet: 0.1, Delete: 0.4, DeleteSnapshot: 0.4, RestartContainer: 0.5}

// Generator makes one history after another. They follow from the seed and the abilities alone.
type Generator struct {
	abilities Abilities
	random    *rand.Rand
	// planned is kept by mode, since drivers have other code for each.
	planned map[Mode]Coverage
	made    int
}

// NewGenerator starts a series.
func NewGenerator(seed uint64, abilities Abilities) *Generator {
	return &Generator{abilities: abilities, random: rand.New(rand.NewPCG(seed, 0)), planned: map[Mode]Coverage{Filesystem: {}, Block: {}, Shared: {}}}
}

// draft is a history in the making.
type draft struct {
	*Generator
	state  *State
	trails Trails
	steps  History
}

// Next prefers pairs and triples of operations that no history has had yet.
func (g *Generator) Next() History {
	d := draft{Generator: g, state: NewState(g.abilities), trails: Trails{}}
	restarts := slices.DeleteFunc(slices.Clone(Restarts), func(kind Kind) bool { return !slices.Contains(g.abilities.Kinds, kind) })
	for i := range operationsPerHistory {
		if len(restarts) > 0 && g.made%restartEvery == restartEvery-1 && i == operationsPerHistory/2 {
			d.take(Step{Do: restarts[g.made/restartEvery%len(restarts)]})
		}
		d.operate(d.choose())
	}
	d.conclude()
	g.made++
	return d.steps
}

// conclude adds the steps without which earlier ones would show nothing.
func (d *draft) conclude() {
	for _, id := range d.state.IDs(false) {
		if d.state.Objects[id].Pods > 1 {
			d.operate(Step{Do: Unmount, On: id})
		}
	}
	for _, id := range d.state.IDs(true) {
		if d.state.Objects[id].Origin {
			continue
		}
		// The source goes at the end anyway, and a snapshot is most needed when that has gone.
		if len(d.state.IDs(false)) == MostVolumes || d.random.IntN(3) == 0 {
			d.tryTo(Step{Do: Delete, On: d.trails[id].source})
		}
		restore := Step{Do: Restore, On: id, New: d.state.last + 1, Larger: true}
		restore.Larger = d.state.Check(restore) == nil && d.random.IntN(3) == 0
		d.tryTo(restore)
	}
}

func (d *draft) tryTo(step Step) {
	if d.state.Check(step) == nil {
		d.take(step)
	}
}

func (d *draft) plannedLike(step Step) Coverage {
	return d.planned[cmp.Or(step.Mode, d.state.Objects[step.On].Mode, Filesystem)]
}

func (d *draft) take(step Step) {
	d.plannedLike(step).Add(d.trails, step)
	d.state.Apply(step)
	d.steps = append(d.steps, step)
}

// operate follows a step with a write where only that can tell right from wrong: in a new volume, and on one side of a copy.
func (d *draft) operate(step Step) {
	if d.abilities.Tap && step.Do != RestartContainer && d.random.IntN(tapEvery) == 0 {
		step.Calls = []Calls{Repeated, Lost}[d.random.IntN(2)]
	}
	d.take(step)
	// A container keeps its own mount. Only a new one shows whether the pod that stays still has its volume.
	if step.Do == Unmount {
		d.tryTo(Step{Do: RestartContainer, On: step.On})
	}
	write := Step{Do: Write, On: max(step.On, step.New)}
	if step.Do == TakeSnapshot {
		write.On = step.On
	}
	if always := slices.Contains([]Kind{Create, CreateSet, TakeSnapshot, Clone}, step.Do); always || d.random.IntN(4) == 0 {
		d.tryTo(write)
	}
}

func (d *draft) candidates() (steps []Step) {
	next := d.state.last + 1
	for _, mode := range d.abilities.Modes {
		steps = append(steps, Step{Do: Create, New: next, Mode: mode})
	}
	steps = append(steps, Step{Do: CreateSet, New: next})
	for _, id := range slices.Concat(d.state.IDs(false), d.state.IDs(true)) {
		steps = append(steps, Step{Do: Restore, On: id, New: next, Larger: true})
		for _, kind := range Operations {
			if kind != Write {
				steps = append(steps, Step{Do: kind, On: id}, Step{Do: kind, On: id, New: next})
			}
		}
	}
	return slices.DeleteFunc(steps, func(step Step) bool { return d.state.Check(step) != nil })
}

// choose gives each candidate a random time to arrive, shorter for a heavier one, and takes the first.
func (d *draft) choose() (chosen Step) {
	var earliest float64
	for _, step := range d.candidates() {
		weight, listed := weights[step.Do]
		if !listed {
			weight = 1
		}
		if step.Mode == Shared || step.Mode == Block || step.Larger {
			weight /= 2
		}
		if step.Mode == Shared || step.On == 0 && len(d.steps) > 0 {
			weight /= 2
		}
		for _, run := range d.trails.runs(step) {
			if step.On != 0 && d.plannedLike(step)[run] == 0 {
				weight *= novelty
			}
		}
		if arrival := d.random.ExpFloat64() / weight; chosen.Do == "" || arrival < earliest {
			chosen, earliest = step, arrival
		}
	}
	return chosen
}
