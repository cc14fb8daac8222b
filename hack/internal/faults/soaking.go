package faults

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const soakTime, soakSeeds, wantedPercent = 5 * time.Minute, 3, 80

// A soak leaves the machine idle only while it waits for a failure or cuts one down.
const soaksAtOnce = 2

// forSoaks is the cluster that a user's soak has by default.
var forSoaks = Setting{Version: versions.Default(), Profile: usual.Profile}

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

// Soaks has what each soak has found.
type Soaks map[soakRun]finding

type soakRun struct {
	fault string
	seed  int
}

func (r soakRun) name() string { return fmt.Sprint("soak-", r.fault, "-", r.seed) }

// finding is the first failure of a soak. It has no check if there was none.
type finding struct {
	after           time.Duration
	check, shortest string
	// build is claimcheck's version.
	build string
}

// inTime does not count a failure that came after the time, from a step that had begun before.
func (f finding) inTime() bool { return f.check != "" && f.after <= soakTime }

func (f finding) String() string {
	if f.check == "" {
		return "not found"
	}
	return fmt.Sprintf("%.0f s, %s, `%s`", f.after.Seconds(), f.shortest, strings.TrimPrefix(f.check, "soak/"))
}

func findingOf(run results.Run) (first finding) {
	for _, spec := range run.Specs {
		facts := map[string]string{}
		for _, fact := range spec.Facts {
			facts[fact.Name] = fact.Value
		}
		if after, err := time.ParseDuration(facts[results.FoundAfter]); err == nil && (first.check == "" || after < first.after) {
			first = finding{after: after, check: spec.ID, shortest: facts[results.ShortestHistory]}
		}
	}
	first.build = run.Claimcheck
	return first
}

// Finished reads the reports of the soaks that an earlier measurement has taken to their end.
func (b Bench) Finished(faults []string) Soaks {
	finished := Soaks{}
	for _, run := range soakRuns(faults) {
		file, err := results.Load(filepath.Join(b.Dir, run.name()))
		if err == nil && !slices.ContainsFunc(file.Runs[0].Specs, func(spec results.Spec) bool { return spec.Outcome == results.NotRun }) {
			finished[run] = findingOf(file.Runs[0])
		}
	}
	return finished
}

func soakRuns(faults []string) (runs []soakRun) {
	for seed := 1; seed <= soakSeeds; seed++ {
		for _, fault := range faults {
			runs = append(runs, soakRun{fault, seed})
		}
	}
	return runs
}

// Soak adds the soaks of each fault with each seed that all lacks. They run in several clusters at once, which can only make a fault harder to find in time.
func (b Bench) Soak(ctx context.Context, faults []string, all Soaks) error {
	queue := make(chan soakRun, soakSeeds*len(faults))
	for _, run := range soakRuns(faults) {
		if _, done := all[run]; !done {
			queue <- run
		}
	}
	close(queue)
	var mutex sync.Mutex
	clusters, ctx := errgroup.WithContext(ctx)
	for range soaksAtOnce {
		clusters.Go(func() (err error) {
			for len(queue) > 0 && err == nil {
				err = b.soakInOneCluster(ctx, queue, func(run soakRun, found finding) {
					mutex.Lock()
					defer mutex.Unlock()
					all[run] = found
					b.Log.Say(fmt.Sprintf("%s, seed %d: %s", run.fault, run.seed, found))
				})
			}
			return err
		})
	}
	return clusters.Wait()
}

// soakInOneCluster gives the cluster up after a soak that did not leave it in order.
func (b Bench) soakInOneCluster(ctx context.Context, queue <-chan soakRun, note func(soakRun, finding)) error {
	return b.withCluster(ctx, forSoaks, "-"+strings.ToLower(rand.Text()[:8]), func(client *kube.Client, shared []string) error {
		for next := range queue {
			if err := seed(ctx, client, next.fault); err != nil {
				return err
			}
			run, err := b.Results(ctx, "soak", next.name(),
				append(shared, "--seed", fmt.Sprint(next.seed), "--duration", soakTime.String())...)
			if err != nil {
				return err
			}
			if note(next, findingOf(run)); len(run.Errors) > 0 {
				break
			}
		}
		return nil
	})
}

func (s Soaks) found() (count int) {
	for _, found := range s {
		if found.inTime() {
			count++
		}
	}
	return count
}

// builds counts the versions of claimcheck, of which a measurement that was resumed may have several.
func (s Soaks) builds() int {
	versions := map[string]bool{}
	for _, found := range s {
		versions[found.build] = true
	}
	return len(versions)
}

// Check fails if too few have found their fault.
func (s Soaks) Check() error {
	if s.found()*100 < len(s)*wantedPercent {
		return fmt.Errorf("only %d of %d soaks found their fault, which is less than %d%%", s.found(), len(s), wantedPercent)
	}
	return nil
}

const soakPage = `# How soon a soak finds the seeded faults

<!-- Written by "make soak-faults". Change hack/internal/faults, not this page. -->

Each of these [faults](faults.md) was [soaked](soak.md) for up to %s on Kubernetes %s, with the default settings.
These soaks ran %d at once on %d cores, so one that has the machine to itself is faster. They were made with %s of claimcheck.

%d of %d soaks found their fault within that time. A cell has the time until the first failure, the length of the history once it was cut down, and the check that was broken.

| Fault | Seed 1 | Seed 2 | Seed 3 |
|---|---|---|---|
%s`

// Page words the findings in Markdown.
func (s Soaks) Page(faults []string) string {
	var rows strings.Builder
	for _, fault := range faults {
		rows.WriteString("| `" + fault + "` |")
		for seed := 1; seed <= soakSeeds; seed++ {
			if found, ran := s[soakRun{fault, seed}]; ran {
				fmt.Fprintf(&rows, " %s |", found)
			} else {
				rows.WriteString(" not run |")
			}
		}
		rows.WriteString("\n")
	}
	return fmt.Sprintf(soakPage, results.Plural(int(soakTime.Minutes()), "minute"), forSoaks.Version, soaksAtOnce, runtime.NumCPU(),
		results.Plural(s.builds(), "build"), s.found(), len(s), rows.String())
}
