// Package capability is the one table of what a spec may need of its target. The driver config's keys, the file of
// `claimcheck init`, the role of `claimcheck rbac`, the plan and the manual all follow from it.
package capability

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
)

// Need is the key of a capability. A spec that needs one which the target lacks is unsupported.
type Need string

// Capability is one row of the table.
type Capability struct {
	Key Need
	// Means says in a sentence what a target with it can do.
	Means string
	// Unclaimed says in the manual how it is detected. Only a row that has this can be claimed in a driver config.
	Unclaimed string
	// Upstream is the key of a test-driver file that claims it. There, leaving it out denies it.
	Upstream string
	// Advertised are CSI capabilities, of which a driver that can be asked has to give one.
	Advertised []string
	// Detect decides unless the driver config has.
	Detect func(Facts) Finding
	// Unless names what is missing to use it, even if it was claimed.
	Unless func(Facts) string
	// Permissions are what its specs take beyond those of every run.
	Permissions []Permission
	// Remedy follows the word "needs" for a user whose target lacks it.
	Remedy string
	// Declined is how a driver or its sidecar says that it does not do this, as opposed to failing at it.
	Declined *regexp.Regexp
	// TriedBy is the spec with which `claimcheck init` tries it.
	TriedBy string
}

var table []Capability

// All lists the table by key.
func All() []Capability {
	return slices.SortedFunc(slices.Values(table), func(a, b Capability) int { return cmp.Compare(a.Key, b.Key) })
}

// Claimable lists the rows that a driver config can state.
func Claimable() []Capability {
	return slices.DeleteFunc(All(), func(c Capability) bool { return c.Unclaimed == "" })
}

// Row looks a key up. An unknown one is a mistake in a spec, and panics.
func Row(need Need) Capability {
	i := slices.IndexFunc(table, func(c Capability) bool { return c.Key == need })
	if i < 0 {
		panic(fmt.Sprintf("no capability has the key %q; docs/capabilities.md lists them", need))
	}
	return table[i]
}
