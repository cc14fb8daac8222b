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

// Trails has the last two operations on each object of one history.
type Trails map[int][]string

// runs are those that end with the step, shortest first.
func (t Trails) runs(step Step) (runs []string) {
	trail := append(slices.Clone(t[step.On]), string(step.Do))
	for from := range slices.Backward(trail) {
		runs = append(runs, strings.Join(trail[from:], then))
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
	for _, id := range slices.Collect(maps.Keys(t)) {
		// A restart happens to every object.
		if step.On == 0 && step.New == 0 {
			t[id] = []string{t[id][len(t[id])-1], string(step.Do)}
		}
	}
	trail := append(slices.Clone(t[step.On]), string(step.Do))
	for _, id := range []int{step.On, step.New} {
		if id != 0 {
			t[id] = trail[max(0, len(trail)-2):]
		}
	}
}

// Of lists the runs of that length, sorted.
func (c Coverage) Of(length int) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c)), func(run string) bool { return strings.Count(run, then) != length-1 })
}
