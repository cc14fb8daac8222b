package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// The most that one history holds at once. A volume's size is 1 to LargestSize units.
const (
	MostVolumes   = 3
	MostSnapshots = 2
	LargestSize   = 3
)

// Abilities are what the driver supports, and what the cluster allows.
type Abilities struct {
	Modes []Mode
	// Kinds has the operations and the restarts.
	Kinds []Kind
	// GrowsInUse and GrowsIdle say when Grow may come, and Largest how far.
	GrowsInUse, GrowsIdle bool
	Largest               int
	RestoresLarger, Tap   bool
}

// Everything is the most that any target has.
func Everything() Abilities {
	return Abilities{Modes: []Mode{Filesystem, Block, Shared}, Kinds: slices.Concat(Operations, Restarts),
		GrowsInUse: true, GrowsIdle: true, Largest: LargestSize, RestoresLarger: true, Tap: true}
}

// Object is a volume or a snapshot, as Kubernetes and CSI promise it to be.
type Object struct {
	Snapshot bool
	Mode     Mode
	Size     int
	// Content numbers the write whose data it has. With none, it is empty.
	Content int
	// Copied says that the content has come from another object, and was not written here.
	Copied bool
	// Pods use it on Node, which is 0 or 1. The second pod of a Shared volume is on the other.
	Pods, Node int
	InSet      bool
	// Growing says that the node has yet to do its part of a resize, which it does at the next mount.
	Growing bool
	// Origin says that something was copied from it. A driver may then put its deletion off.
	Origin bool
}

// State is what a history has made so far.
type State struct {
	Abilities Abilities
	Objects   map[int]Object
	// last is the highest number that an object has had, and writes that of the last write.
	last, writes int
}

// NewState is that before the first step.
func NewState(abilities Abilities) *State {
	return &State{Abilities: abilities, Objects: map[int]Object{}}
}

// IDs lists the volumes, or the snapshots, oldest first.
func (s *State) IDs(snapshots bool) []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Objects)), func(id int) bool { return s.Objects[id].Snapshot != snapshots })
}

// Check says why a step cannot come next.
func (s *State) Check(step Step) error {
	can, on := s.Abilities, s.Objects[step.On]
	makes := slices.Contains([]Kind{Create, CreateSet, TakeSnapshot, Restore, Clone}, step.Do)
	works := step.Do != Create && step.Do != CreateSet && !slices.Contains(Restarts, step.Do)
	switch _, exists := s.Objects[step.On]; {
	case wording[step.Do] == "":
		return fmt.Errorf("%q is no step; there are %q", step.Do, slices.Sorted(maps.Keys(wording)))
	case step.Calls != "" && step.Calls != Repeated && step.Calls != Lost:
		return fmt.Errorf("calls can be %s or %s, and not %q", Repeated, Lost, step.Calls)
	case step.Do != Read && !slices.Contains(can.Kinds, step.Do) || step.Calls != "" && !can.Tap || step.Larger && !can.RestoresLarger:
		return errors.New("this driver or cluster does not offer that")
	case step.Do == Create && !slices.Contains(can.Modes, step.Mode):
		return fmt.Errorf("the mode has to be one of %q", can.Modes)
	case works && (!exists || on.Snapshot != (step.Do == Restore || step.Do == DeleteSnapshot)):
		return fmt.Errorf("%d does not exist then, or is not what the step works on", step.On)
	case makes && step.New <= s.last:
		return fmt.Errorf("it needs a new number above %d", s.last)
	case !makes && step.New != 0 || !works && step.On != 0 || step.Do != Create && step.Mode != "" || step.Larger && step.Do != Restore:
		return errors.New("it has a key that is for other steps")
	case step.Do == TakeSnapshot && len(s.IDs(true)) >= MostSnapshots || makes && step.Do != TakeSnapshot && len(s.IDs(false)) >= MostVolumes:
		return fmt.Errorf("a history holds at most %d volumes and %d snapshots", MostVolumes, MostSnapshots)
	case !on.allows(step, can):
		return fmt.Errorf("%d is in no state for that", step.On)
	}
	return nil
}

func (o Object) allows(step Step, can Abilities) bool {
	plain, settled := !o.InSet, o.Mode != Shared && !o.Growing
	switch step.Do {
	case Write, RestartContainer:
		return o.Pods > 0
	case Unmount:
		return plain && o.Pods > 0
	case Mount:
		return plain && o.Pods == 0
	case Share:
		return plain && o.Pods == 1
	case Move, Delete:
		return plain
	case Scale:
		return o.InSet
	case Rebind:
		return plain && !o.Growing
	case Grow:
		return settled && o.Size < can.Largest && (o.Pods > 0 && can.GrowsInUse || o.Pods == 0 && can.GrowsIdle)
	case TakeSnapshot:
		return settled
	case Clone:
		return plain && settled
	case Restore:
		return !step.Larger || o.Size < can.Largest
	}
	return true
}

// Apply takes a step that has passed Check.
func (s *State) Apply(step Step) {
	on := s.Objects[step.On]
	made := Object{Mode: on.Mode, Size: on.Size, Content: on.Content, Copied: true, Pods: 1, Node: on.Node}
	switch step.Do {
	case Create:
		made = Object{Mode: step.Mode, Size: 1, Pods: 1}
	case CreateSet:
		made = Object{Mode: Filesystem, Size: 1, Pods: 1, InSet: true}
	case Write:
		s.writes++
		on.Content, on.Copied = s.writes, false
	case Unmount:
		on.Pods--
	case Share:
		on.Pods++
	case Move:
		on.Pods, on.Node = 1, 1-on.Node
	case Mount, Rebind:
		on.Pods = 1
	case Read:
		on.Pods = max(on.Pods, 1)
	case Grow:
		on.Size, on.Growing = on.Size+1, true
	case TakeSnapshot:
		made.Snapshot, made.Pods, on.Origin = true, 0, true
	case Restore:
		if on.Origin = true; step.Larger {
			made.Size++
		}
	case Clone:
		on.Pods, on.Origin = 0, true
	}
	on.Growing = on.Growing && on.Pods == 0
	if step.Do == Delete || step.Do == DeleteSnapshot {
		delete(s.Objects, step.On)
	} else if step.On != 0 {
		s.Objects[step.On] = on
	}
	if step.New != 0 {
		s.Objects[step.New], s.last = made, step.New
	}
}

// Possible is the history without the steps that cannot be taken, as when the one that made their volume is missing.
func (h History) Possible(abilities Abilities) (kept History) {
	state := NewState(abilities)
	for _, step := range h {
		if state.Check(step) == nil {
			state.Apply(step)
			kept = append(kept, step)
		}
	}
	return kept
}

// Check names the first step that cannot be taken.
func (h History) Check(abilities Abilities) error {
	state := NewState(abilities)
	for i, step := range h {
		if err := state.Check(step); err != nil {
			return fmt.Errorf("step %d (%s): %w", i+1, step.Do, err)
		}
		state.Apply(step)
	}
	return nil
}

// Writes reports whether the history gives any volume data.
func (h History) Writes() bool {
	return slices.ContainsFunc(h, func(step Step) bool { return step.Do == Write })
}

// Copies reports whether the history restores or clones a volume that has data.
func (h History) Copies() bool {
	state := NewState(Everything())
	return slices.ContainsFunc(h, func(step Step) bool {
		state.Apply(step)
		return (step.Do == Restore || step.Do == Clone) && state.Objects[step.New].Content != 0
	})
}
