package faults

import (
	"fmt"
	"strings"

	"github.com/claimcheck/claimcheck/driver"
)

const introduction = `# Seeded faults

<!-- Written by "make faults". Change hack/internal/faults, not this page. -->

'claimcheck run --fault NAME' installs the [reference driver](reference-driver.md) with one deliberate
defect, which wraps it from outside. No spec can tell which is on.

'make faults' first sees the specs below pass with the clean driver, and then runs each fault against
its specs. It fails unless every one of them fails, with the message that belongs to that fault. Other
specs may catch a fault too. 'make faults FAULTS=a,b' tries some, and leaves this page alone.

All %d were caught on Kubernetes %s, or on the version that the row names.

| Fault | The driver… | Caught by |
|---|---|---|
`

// Page is the table of trials that have all gone as they say.
func Page(trials []Trial, release string) string {
	does := map[string]string{}
	for _, fault := range driver.Faults() {
		does[fault.Name] = fault.Does
	}
	var page strings.Builder
	fmt.Fprintf(&page, strings.ReplaceAll(introduction, "'", "`"), len(trials), release)
	for _, trial := range trials {
		var caught []string
		for _, witness := range trial.Witnesses {
			caught = append(caught, fmt.Sprintf("`%s`: %s", witness.Spec, witness.Sees))
		}
		if trial.HarmfulOn != "" {
			caught = append(caught, fmt.Sprintf("That is on %s. It passes on %s", trial.HarmfulOn, trial.HarmlessOn))
		}
		fmt.Fprintf(&page, "| `%s` | %s | %s |\n", trial.Fault, does[trial.Fault], strings.Join(caught, "<br>"))
	}
	return page.String()
}
