package faults

import (
	"fmt"
	"strings"

	"github.com/claimcheck/claimcheck/driver"
)

const introduction = `# Seeded faults

<!-- Written by "make faults". Change hack/internal/faults, not this page. -->

A spec proves something only if it can fail. So each has a witness: a deliberate defect, under which it has
to fail with a message that belongs to that defect. A new spec without one fails 'make test'.

'make faults' first sees the specs pass in a clean cluster, and then runs each fault against its specs. Other
specs may catch a fault too. 'make faults FAULTS=a,b' tries some, and leaves this page alone.

All %d that it tries were caught on Kubernetes %s, or on the version that the row names.

## Faults of a driver

'claimcheck run --fault NAME' installs the [reference driver](reference-driver.md) with one of these,
which wraps it from outside. No spec can tell which is on.

| Fault | The driver… | Caught by |
|---|---|---|
%s
## Faults for the soak

These need three operations or more, in an order that no spec has. ['make soak-faults'](soak.md#how-much-it-finds) tries them, and 'make faults' does not.

| Fault | The driver… |
|---|---|
%s
## Faults of a cluster

Only 'make faults' seeds these. Most are admission policies that change a field, as a webhook or a broken
part of Kubernetes would. The others change a node or the settings of a component.

| Fault | In this cluster… | Caught by |
|---|---|---|
%s
## Specs without a witness

| Spec | Why |
|---|---|
%s`

// Page is the table of trials that have all gone as they say.
func Page(trials []Trial, release string) string {
	does := map[string]string{}
	for _, fault := range driver.Faults() {
		does[fault.Name] = fault.Does
	}
	var ofDriver, soaked, ofCluster, excuses strings.Builder
	for _, name := range onlySoaked {
		fmt.Fprintf(&soaked, "| `%s` | %s |\n", name, does[name])
	}
	for _, trial := range trials {
		var caught []string
		for _, witness := range trial.Witnesses {
			caught = append(caught, fmt.Sprintf("`%s`: %s", witness.Spec, witness.Sees))
		}
		if trial.HarmlessOn != "" {
			caught = append(caught, fmt.Sprintf("That is on %s. It passes on %s", trial.Version, trial.HarmlessOn))
		} else if trial.From != "" {
			caught = append(caught, fmt.Sprintf("That is from %s to %s", trial.From, trial.Version))
		} else if trial.Version != usual.Version {
			caught = append(caught, "That is on "+trial.Version)
		}
		table, what := &ofDriver, does[trial.Fault]
		if fault := clusterFaultNamed(trial.Fault); fault != nil {
			table, what = &ofCluster, fault.Does
		}
		fmt.Fprintf(table, "| `%s` | %s | %s |\n", trial.Fault, what, strings.Join(caught, "<br>"))
	}
	for _, excuse := range Excuses() {
		fmt.Fprintf(&excuses, "| `%s` | %s |\n", excuse.Spec, excuse.Reason)
	}
	return fmt.Sprintf(strings.ReplaceAll(introduction, "'", "`"), len(does)-len(onlySoaked)+len(clusterFaults()), release, &ofDriver, &soaked, &ofCluster, &excuses)
}
