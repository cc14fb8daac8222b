package diff

import (
	"cmp"
	"slices"

	"github.com/claimcheck/claimcheck/internal/results"
)

// Change is one thing that differs, with the specs that show it.
type Change struct {
	Kind  Kind   `json:"kind"`
	Title string `json:"title"`
	results.Effect
	Specs []Witness `json:"specs"`
}

// Witness is a spec's two results.
type Witness struct {
	ID  string `json:"id"`
	Old Seen   `json:"old"`
	New Seen   `json:"new"`
}

// Seen is one of them.
type Seen struct {
	Outcome   results.Outcome   `json:"outcome"`
	Behaviour results.Behaviour `json:"behaviour,omitempty"`
	Observed  string            `json:"observed,omitempty"`
	Reason    string            `json:"reason,omitempty"`
}

func seen(spec results.Spec) Seen {
	return Seen{spec.Outcome, spec.Behaviour, spec.Observed, spec.Reason}
}

func (s Seen) mark() results.Mark {
	return results.Spec{Outcome: s.Outcome, Behaviour: s.Behaviour}.Mark()
}

// changes makes one of all the differences that come to the same.
func (c Comparison) changes(differences []Difference) []Change {
	changes := []Change{}
	for _, d := range differences {
		title, effect := c.explain(d)
		i := slices.IndexFunc(changes, func(held Change) bool { return held.Kind == d.Kind && held.Title == title && held.Effect == effect })
		if i < 0 {
			i, changes = len(changes), append(changes, Change{Kind: d.Kind, Title: title, Effect: effect})
		}
		changes[i].Specs = append(changes[i].Specs, Witness{d.ID, seen(d.Old), seen(d.New)})
	}
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(a.urgency()-b.urgency(), slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind), len(b.Specs)-len(a.Specs))
	})
	return changes
}

var headings = []string{"Needs action", "Still failing", "Needs no action"}

// urgency is the index of the change's heading.
func (c Change) urgency() int {
	switch {
	case c.Action != "":
		return 0
	case c.Kind == StillFailing:
		return 1
	}
	return 2
}
