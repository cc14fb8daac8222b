package faults

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/claimcheck/claimcheck/internal/results"
)

const soakTime, soakSeeds, wantedPercent = 5 * time.Minute, 3, 80

// onlySoaked are the faults that need an order of operations which no spec has.
var onlySoaked = []string{"growth-spoils-snapshots", "copy-of-copy-empty", "grown-copy-wiped"}

// ForSoaking names the driver's faults that lose or expose data, get a size wrong, or leave something behind.
func ForSoaking() []string {
	return append(strings.Fields(`format-on-stage forget-on-restart restore-empty clone-empty snapshot-late share-private stage-resets-modes restage-wipes
		block-wiped-on-stage unpublish-wipes unpublish-all publish-once node-local-data reuse-dirty restore-loses-owners restore-loses-links
		copy-truncated clone-once snapshot-dies-with-source create-race publish-race snapshot-race follow-links
		expand-noop expand-skips-block restore-not-grown small-filesystem
		delete-noop snapshot-delete-noop detach-noop leave-mount create-not-idempotent`), onlySoaked...)
}

// Soak writes a table of how soon a soak finds each fault with each seed, and how short a history it makes of that.
func (b Bench) Soak(ctx context.Context, faults []string, out io.Writer) error {
	table, found := "| Fault | Seed 1 | Seed 2 | Seed 3 |\n|---|---|---|---|\n", 0
	for _, fault := range faults {
		table += "| `" + fault + "` |"
		for seed := 1; seed <= soakSeeds; seed++ {
			run, err := b.Results(ctx, "soak", fmt.Sprint("soak-", fault, "-", seed),
				"--kubernetes", usual.Version, "--fault", fault, "--seed", fmt.Sprint(seed), "--duration", soakTime.String())
			if err != nil {
				return err
			}
			cell, inTime := discovery(run)
			if table += " " + cell + " |"; inTime {
				found++
			}
			b.Log.Say(fmt.Sprintf("%s, seed %d: %s", fault, seed, cell))
		}
		table += "\n"
	}
	runs := soakSeeds * len(faults)
	if _, err := fmt.Fprintf(out, "%s\n%d of %d runs found their fault within %s.\n", table, found, runs, soakTime); err != nil || found*100 >= runs*wantedPercent {
		return err
	}
	return fmt.Errorf("that is less than %d%%", wantedPercent)
}

// discovery does not count a failure that came after the time, from a step that had begun before.
func discovery(run results.Run) (cell string, inTime bool) {
	for _, spec := range run.Specs {
		facts := map[string]string{}
		for _, fact := range spec.Facts {
			facts[fact.Name] = fact.Value
		}
		if after, err := time.ParseDuration(facts[results.FoundAfter]); err == nil {
			return fmt.Sprintf("%s, %s", after, facts[results.ShortestHistory]), after <= soakTime
		}
	}
	return "not found", false
}
