package proxy

import (
	"slices"
	"sync"
	"time"

	"github.com/claimcheck/claimcheck/internal/tap"
)

// ruleLife ends the rules of a spec that was killed. It is longer than any spec may take.
const ruleLife = 24 * time.Hour

// Rules are those in force on a node. The zero value has none.
type Rules struct {
	mu    sync.Mutex
	rules []*rule
}

type rule struct {
	tap.Rule
	added time.Time
	// spent are the methods on which it has acted, or is about to.
	spent map[string]bool
}

// Add puts a rule in force.
func (r *Rules) Add(added tap.Rule) error {
	if err := added.Check(); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rules = slices.DeleteFunc(r.rules, func(old *rule) bool { return time.Since(old.added) > ruleLife })
	r.rules = append(r.rules, &rule{added, time.Now(), map[string]bool{}})
	return nil
}

// Lift removes an owner's rules.
func (r *Rules) Lift(owner string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rules = slices.DeleteFunc(r.rules, func(old *rule) bool { return old.Owner == owner })
}

// take returns the rule for a call, which is zero if there is none. If it did not get to act, giveBack saves it for the next call.
func (r *Rules) take(call tap.Call) (taken tap.Rule, giveBack func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	method := call.Method()
	for _, found := range r.rules {
		if slices.Contains(found.Methods, method) && !found.spent[method] && found.Include(call) {
			found.spent[method] = !found.Always
			return found.Rule, func() {
				r.mu.Lock()
				defer r.mu.Unlock()
				found.spent[method] = false
			}
		}
	}
	return tap.Rule{}, func() {}
}
