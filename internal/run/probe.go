package run

import (
	"fmt"
	"strings"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/target"
)

// Findings are what a first driver config can say from reading a cluster alone.
func Findings(found target.Target) driverconfig.Findings {
	findings := driverconfig.Findings{StorageClass: found.Class.Name, DriverPods: found.Config.DriverPods, Remarks: found.Notes,
		Capabilities: map[capability.Need]driverconfig.Finding{}}
	for _, row := range capability.Claimable() {
		shown := found.Capabilities[row.Key]
		finding := driverconfig.Finding{Seen: "Found: " + shown.String() + "."}
		// Once it is stated, it has to work, so a guess is left to each run.
		if row.Key == capability.Attach && !shown.Has {
			finding.Value = driverconfig.Off
		} else if row.Key == capability.Expansion && shown.Basis == capability.Evident {
			finding.Value = driverconfig.Position(shown.Has)
		}
		findings.Capabilities[row.Key] = finding
	}
	return findings
}

// Trials names the specs that would settle what reading the cluster has left open.
func Trials(found target.Target) (ids []string) {
	for _, row := range capability.Claimable() {
		if finding := found.Capabilities[row.Key]; row.TriedBy != "" && finding.Has && (finding.MayDecline || finding.Basis == capability.Assumed) {
			ids = append(ids, row.TriedBy)
		}
	}
	return ids
}

// Settle adds to the findings what those specs have seen.
func Settle(findings driverconfig.Findings, tried results.Run) {
	for _, row := range capability.Claimable() {
		spec := tried.Spec(row.TriedBy)
		seen := results.Brief(strings.Join(strings.Fields(spec.Reason), " "))
		switch {
		case spec.ID == "" || spec.Outcome == results.Skipped:
		case spec.Declined == string(row.Key):
			findings.Capabilities[row.Key] = driverconfig.Finding{Value: driverconfig.Off, Seen: spec.ID + ": " + seen}
		case spec.Outcome == results.Passed:
			findings.Capabilities[row.Key] = driverconfig.Finding{Value: driverconfig.On, Seen: "It was tried, and " + spec.ID + " passed."}
		default:
			findings.Capabilities[row.Key] = driverconfig.Finding{Value: findings.Capabilities[row.Key].Value,
				Seen: fmt.Sprintf("Not settled, since the outcome of %s is %s: %s", spec.ID, spec.Outcome, seen)}
		}
	}
}
