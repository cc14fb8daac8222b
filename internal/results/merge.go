package results

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Merged is the result of Merge. It remembers where each result came from, for CopyEvidence.
type Merged struct {
	File
	origins map[cell]string
}

type cell struct{ kubernetes, spec string }

// part is one run of one source.
type part struct {
	Run
	source string
}

// Merge joins results into one run for each exact Kubernetes version, oldest first.
// It refuses sources that disagree, rather than choose between them.
func Merge(sources ...Source) (Merged, error) {
	merged := Merged{File: File{SchemaVersion: SchemaVersion}, origins: map[cell]string{}}
	for _, parts := range columns(sources) {
		run, err := mergeRuns(parts)
		if err != nil {
			return Merged{}, err
		}
		if run.Specs, err = merged.mergeSpecs(run, parts); err != nil {
			return Merged{}, err
		}
		merged.Runs = append(merged.Runs, run)
	}
	merged.Runs = OldestFirst(merged.Runs)
	return merged, nil
}

// columns groups the runs by exact version. A placeholder joins the newest run of its minor.
func columns(sources []Source) [][]part {
	var runs []Run
	for _, source := range sources {
		runs = append(runs, source.File.Runs...)
	}
	newest := map[string]string{}
	reported := map[string]bool{}
	for _, run := range OldestFirst(runs) {
		newest[run.Minor()] = run.exactVersion()
		reported[run.Minor()] = reported[run.Minor()] || !run.isLost()
	}

	var grouped [][]part
	index := map[string]int{}
	for _, source := range sources {
		for _, run := range source.File.Runs {
			if run.isLost() && reported[run.Minor()] {
				continue // An earlier report missed this job, but here it is.
			}
			exact := run.exactVersion()
			if run.isPlaceholder() {
				exact = newest[run.Minor()]
			}
			if _, ok := index[exact]; !ok {
				index[exact] = len(grouped)
				grouped = append(grouped, nil)
			}
			grouped[index[exact]] = append(grouped[index[exact]], part{run, source.Path})
		}
	}
	return grouped
}

// mergeRuns joins all but the specs. Merging a part for a second time changes nothing.
func mergeRuns(parts []part) (Run, error) {
	if err := checkSameSetup(parts); err != nil {
		return Run{}, err
	}
	run := parts[0].Run
	for _, next := range parts[1:] {
		run.Driver, run.Fault = cmp.Or(run.Driver, next.Driver), cmp.Or(run.Fault, next.Fault)
		if run.isPlaceholder() {
			run.Kubernetes = next.Kubernetes
		}
		if next.Unavailable == "" {
			run.Unavailable = ""
		}
		if next.Fingerprint != run.Fingerprint {
			run.Fingerprint = ""
		}
		if run.StartedAt.IsZero() || !next.StartedAt.IsZero() && next.StartedAt.Before(run.StartedAt) {
			run.StartedAt = next.StartedAt
		}
		run.AllowUnavailable = run.AllowUnavailable && next.AllowUnavailable && run.Unavailable != ""
		run.CleanedUp = run.CleanedUp && next.CleanedUp
		run.StockTiming, run.Repeat = run.StockTiming && next.StockTiming, max(run.Repeat, next.Repeat)
		run.Seconds = max(run.Seconds, next.Seconds)
		run.UsersDriver, run.Untested = run.UsersDriver || next.UsersDriver, union(run.Untested, next.Untested)
		run.Errors = union(run.Errors, next.Errors)
		run.Features = unionBy(run.Features, next.Features, func(f Feature) string { return f.Name })
		run.Capabilities = unionBy(run.Capabilities, next.Capabilities, func(c Capability) string { return c.Key })
		run.Claimcheck = either(run.Claimcheck, next.Claimcheck, valueSeparator)
		run.UpgradedFrom = either(run.UpgradedFrom, next.UpgradedFrom, valueSeparator)
		run.Filter = mergeFilters(run.Filter, next.Filter)
		run.Environment = mergeEnvironments(run.Environment, next.Environment)
	}
	return run, nil
}

func checkSameSetup(parts []part) error {
	// A run that never reached a cluster may not have learnt its driver.
	known := slices.DeleteFunc(slices.Clone(parts), func(p part) bool {
		return p.Driver == "" && p.Fault == "" && Count(p.Run).Executed() == 0
	})
	differ := func(a, b part) bool {
		x, y := a.Environment.Filesystem, b.Environment.Filesystem
		return a.Driver != b.Driver || a.Fault != b.Fault || a.Repeat != b.Repeat || x != "" && y != "" && x != y
	}
	for _, p := range known {
		if i := slices.IndexFunc(known, func(other part) bool { return differ(p, other) }); i >= 0 {
			return fmt.Errorf("cannot merge the runs of %s: %s has %s, but %s has %s; "+
				"make a report of each, and compare them with claimcheck diff",
				Brief(p.Kubernetes), p.source, p.setup(), known[i].source, known[i].setup())
		}
	}
	return nil
}

func (r Run) setup() string {
	text := fmt.Sprintf("driver %q", r.Driver)
	if r.Environment.Filesystem != "" {
		text += " on " + Brief(r.Environment.Filesystem)
	}
	if r.Fault != "" {
		text += fmt.Sprintf(" with the seeded fault %q", r.Fault)
	}
	if r.Repeat > 1 {
		text += fmt.Sprintf(" in %d rounds", r.Repeat)
	}
	return text
}

func (m Merged) mergeSpecs(run Run, parts []part) ([]Spec, error) {
	specs := map[string]Spec{}
	for _, p := range parts {
		// A host that was allowed to leave this version out makes no demands on one that ran it.
		excused := p.Unavailable != "" && p.AllowUnavailable && run.Unavailable == ""
		for _, next := range p.Specs {
			if next.Outcome == NotRun {
				if excused {
					continue
				}
				if run.Unavailable == "" {
					next.Reason = cmp.Or(next.Reason, p.Unavailable)
				}
			}
			at := cell{run.Kubernetes, next.ID}
			held, ok := specs[next.ID]
			switch {
			case !ok || weight(next.Outcome) > weight(held.Outcome):
				specs[next.ID], m.origins[at] = next, p.source
			case weight(next.Outcome) == realResult && (next.Outcome != held.Outcome || next.Observed != held.Observed):
				return nil, fmt.Errorf("conflicting results for %s on %s: %s has %s, but %s has %s; "+
					"leave one of them out, or compare them with claimcheck diff",
					Brief(next.ID), Brief(run.Kubernetes), m.origins[at], held.result(), p.source, next.result())
			}
		}
	}
	return sortedByID(specs), nil
}

// A heavier result replaces a lighter one. Not-run outweighs skipped, or one
// job's filter would hide that another job never finished.
const (
	leftOut = iota
	awaited
	realResult
)

func weight(o Outcome) int {
	switch o {
	case Skipped:
		return leftOut
	case NotRun:
		return awaited
	default:
		return realResult
	}
}

func (s Spec) result() string {
	if s.Observed == "" {
		return string(s.Outcome)
	}
	return fmt.Sprintf("%s (%s)", s.Outcome, Brief(s.Observed))
}

func mergeFilters(a, b Filter) Filter {
	// What only one of them skipped, the other may have run.
	var skip []string
	for _, pattern := range a.Skip {
		if slices.Contains(b.Skip, pattern) {
			skip = append(skip, pattern)
		}
	}
	if a.selectsAll() || b.selectsAll() {
		return Filter{Skip: skip}
	}
	return Filter{Skip: skip, Labels: either(a.Labels, b.Labels, " || "), Specs: union(a.Specs, b.Specs)}
}

func (f Filter) selectsAll() bool {
	return f.Labels == "" && len(f.Specs) == 0
}

const valueSeparator = " | "

func mergeEnvironments(a, b Environment) Environment {
	return Environment{
		Runtime:       either(a.Runtime, b.Runtime, valueSeparator),
		Kernel:        either(a.Kernel, b.Kernel, valueSeparator),
		Cgroup:        either(a.Cgroup, b.Cgroup, valueSeparator),
		ImageSource:   either(a.ImageSource, b.ImageSource, valueSeparator),
		Sidecars:      union(a.Sidecars, b.Sidecars),
		NFSClient:     either(a.NFSClient, b.NFSClient, valueSeparator),
		Encryption:    either(a.Encryption, b.Encryption, valueSeparator),
		Filesystem:    either(a.Filesystem, b.Filesystem, valueSeparator),
		VM:            either(a.VM, b.VM, valueSeparator),
		DriverVersion: either(a.DriverVersion, b.DriverVersion, valueSeparator),
	}
}

// either joins two texts with the separator, unless one already lists the other.
func either(a, b, separator string) string {
	lists := func(whole, item string) bool {
		return item == "" || strings.Contains(separator+whole+separator, separator+item+separator)
	}
	switch {
	case lists(a, b):
		return a
	case lists(b, a):
		return b
	default:
		return a + separator + b
	}
}

func union[T comparable](a, b []T) []T { return unionBy(a, b, func(item T) T { return item }) }

func unionBy[T any, K comparable](a, b []T, key func(T) K) []T {
	var all []T
	seen := map[K]bool{}
	for _, item := range slices.Concat(a, b) {
		if !seen[key(item)] {
			seen[key(item)] = true
			all = append(all, item)
		}
	}
	return all
}
