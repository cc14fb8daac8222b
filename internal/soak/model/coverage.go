package model

import (
	"maps"
	"slices"
	"strings"
)

const then = " > "

// Coverage counts the runs of one, two and three operations that a volume's data has been through. A copy goes on with its source's.
// Writes are left out of the runs, since they prepare an operation and are none to the driver.
type Coverage map[string]int

// Trails has what last happened to each object of one history.
type Trails map[int]trail

type trail struct {
	// last has up to two operations.
	last []string
	// source is the volume of a snapshot, which a driver may tie to it.
	source int
}

func (t trail) with(operation string) trail {
	t.last = append(slices.Clone(t.last[max(0, len(t.last)-1):]), operation)
	return t
}

// runs are those that end with the step, shortest first.
func (t Trails) runs(step Step) (runs []string) {
	operations := append(slices.Clone(t[step.On].last), string(step.Do))
	for from := range slices.Backward(operations) {
		runs = append(runs, strings.Join(operations[from:], then))
	}
	return runs
}

// Add counts a step.
func (c Coverage) Add(t Trails, step Step) {
	if step.Do == Write || step.Do == Read {
		return
	}
	for _, run := range t.runs(step) {
		c[run]++
	}
	t.follow(step)
}

func (t Trails) follow(step Step) {
	operation := string(step.Do)
	for id, other := range t {
		if isRestart(step) {
			t[id] = other.with(operation)
		} else if other.source == step.On && step.On != 0 {
			t[id] = other.with(operation + "-source")
		}
	}
	if step.New != 0 {
		made := trail{last: t[step.On].with(operation).last}
		if step.Do == TakeSnapshot {
			made.source = step.On
		}
		t[step.New] = made
	}
	// Otherwise a second clone of one volume would count as a clone of a clone.
	if step.Do == Clone {
		operation = "be-cloned"
	}
	if step.On != 0 {
		t[step.On] = t[step.On].with(operation)
	}
}

// Of lists the runs of that length, sorted.
func (c Coverage) Of(length int) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c)), func(run string) bool { return strings.Count(run, then) != length-1 })
}
