package soak

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/soak/model"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/target"
)

// Check is one promise that a soak holds a driver to. Reports show it as a spec with this ID.
type Check string

// The checks.
const (
	DataKept      Check = "soak/data-kept"
	DataPrivate   Check = "soak/data-private"
	CopiesTrue    Check = "soak/copies-true"
	SizesReal     Check = "soak/sizes-real"
	OperationsEnd Check = "soak/operations-end"
	NothingLeft   Check = "soak/nothing-left"
)

// Specs describes the checks, by ID.
func Specs() []catalog.Spec {
	describe := func(check Check, description string) catalog.Spec {
		return catalog.Spec{ID: string(check), Description: description, Labels: []string{"soak"}}
	}
	return []catalog.Spec{
		describe(CopiesTrue, "A snapshot or a clone keeps the data of its moment"),
		describe(DataKept, "Synced data is never lost or changed"),
		describe(DataPrivate, "A new volume shows no other volume's data"),
		describe(NothingLeft, "What is unmounted or deleted leaves nothing behind"),
		describe(OperationsEnd, "Each operation ends"),
		describe(SizesReal, "A pod has the size that its volume reports"),
	}
}

// Broken is a check that has failed.
type Broken struct {
	Check Check
	Seen  string
}

func (b Broken) Error() string { return b.Seen }

func broken[Detail any](check Check, format string, volume int, detail Detail) Broken {
	return Broken{check, fmt.Sprintf(format, volume, detail)}
}

// isMadeBy is false for a history that cannot break the check, and so is not worth playing for it.
func (c Check) isMadeBy(history model.History) bool {
	return (c != DataKept || history.Writes()) && (c != CopiesTrue || history.Copies())
}

// needs has what an operation takes of the driver, where that is one capability.
var needs = map[model.Kind]capability.Need{
	model.Move: capability.MovableVolumes, model.Share: capability.MultiPod, model.Clone: capability.Clones,
	model.TakeSnapshot: capability.Snapshots, model.Restore: capability.Snapshots, model.DeleteSnapshot: capability.Snapshots,
	model.Grow: capability.GrowthInThisVersion, model.CreateSet: capability.SetScaling, model.Scale: capability.SetScaling,
	model.RestartDriver: capability.DriverPods,
}

// abilitiesOf counts what has yet to be tried, but not what the driver has declined since.
func abilitiesOf(cluster *target.Target, declined []capability.Need) model.Abilities {
	has := func(need capability.Need) bool {
		return cluster.Capabilities.Has(need) && !slices.Contains(declined, need)
	}
	mayDisturb := has(capability.OwnCluster) && has(capability.NodeAccess) && has(capability.ClusterWide)
	can := model.Abilities{Modes: []model.Mode{model.Filesystem}, GrowsInUse: has(capability.Expansion), GrowsIdle: has(capability.OfflineExpansion),
		RestoresLarger: has(capability.LargerRestore) && !cluster.Capabilities[capability.LargerRestore].MayDecline, Tap: mayDisturb && has(capability.Tap), Largest: 1}
	if has(capability.Block) {
		can.Modes = append(can.Modes, model.Block)
	}
	if has(capability.ReadWriteMany) {
		can.Modes = append(can.Modes, model.Shared)
	}
	for _, kind := range slices.Concat(model.Operations, model.Restarts) {
		if need, needed := needs[kind]; (!needed || has(need)) && (mayDisturb || !slices.Contains(model.Restarts, kind)) {
			can.Kinds = append(can.Kinds, kind)
		}
	}
	for largest := cluster.Config.Sizes.Max; can.Largest < model.LargestSize && (largest == 0 || int64(can.Largest+1)*unitOf(cluster) <= int64(largest)); {
		can.Largest++
	}
	return can
}

// Copies reports whether the driver takes snapshots or makes clones, as far as the soak has seen.
func Copies(cluster *target.Target, outcome Outcome) bool {
	kinds := abilitiesOf(cluster, outcome.Declined).Kinds
	return slices.Contains(kinds, model.TakeSnapshot) || slices.Contains(kinds, model.Clone)
}

// unitOf is the size of a new volume, and what it grows by.
func unitOf(cluster *target.Target) int64 {
	return new(cluster.Config.Sizes.FitWithRoom(resource.MustParse("1Gi"))).Value()
}
