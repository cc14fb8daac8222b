// Package results defines results.json, the one record from which every report is rendered.
package results

import (
	"slices"
	"strings"
	"time"
)

// FileName is the name of the results file in a report folder.
const FileName = "results.json"

// SchemaVersion is the format that this build writes, and the newest that it reads.
const SchemaVersion = 1

// File is the content of results.json.
type File struct {
	SchemaVersion int   `json:"schemaVersion"`
	Runs          []Run `json:"runs"`
}

// Run holds the results of one Kubernetes version, across all its cluster profiles.
type Run struct {
	// Kubernetes is the exact version, such as v1.29.4, or only the minor
	// (v1.19) if no cluster ever reported one.
	Kubernetes  string      `json:"kubernetes"`
	Claimcheck  string      `json:"claimcheck"`
	Driver      string      `json:"driver"`
	Fault       string      `json:"fault,omitempty"`
	Filter      Filter      `json:"filter"`
	Environment Environment `json:"environment"`
	// UpgradedFrom is the version that the cluster had before `claimcheck upgrade` took it to this one.
	UpgradedFrom string `json:"upgradedFrom,omitempty"`
	// UsersDriver is true unless the driver is the reference driver. Its specs then say whether they used it.
	UsersDriver bool `json:"usersDriver,omitempty"`
	// Untested are the keys of the driver config that no spec looks at.
	Untested []string `json:"untested,omitempty"`
	// Undemanded are capabilities that the driver config claims in a way that only has them tried.
	Undemanded []string `json:"undemanded,omitempty"`
	// Features are those that the specs follow, and Capabilities those that the driver could have claimed.
	Features     []Feature    `json:"features,omitempty"`
	Capabilities []Capability `json:"capabilities,omitempty"`
	// StockTiming is true if no timer was shortened, and no controller prompted.
	StockTiming bool `json:"stockTiming,omitempty"`
	// Repeat is the number of times that each spec was to run, if more than once.
	Repeat int `json:"repeat,omitempty"`
	// Fingerprint digests the binary, the driver and the plan. A run is resumed only if it is unchanged.
	Fingerprint string    `json:"fingerprint,omitempty"`
	StartedAt   time.Time `json:"startedAt,omitzero"`
	Seconds     float64   `json:"seconds"`
	// Phases say how long each cluster took to create, to run its specs and to remove. Clusters can overlap.
	Phases []Step `json:"phases,omitempty"`
	// Unavailable says why this version cannot run on the host. Its planned specs are then not-run.
	Unavailable string `json:"unavailable,omitempty"`
	// AllowUnavailable is true if the user accepted that, so that it does not withhold the verdict.
	AllowUnavailable bool `json:"allowUnavailable,omitempty"`
	// Errors are problems outside any spec, such as a cluster that did not boot.
	Errors []string `json:"errors,omitempty"`
	// CleanedUp is true once nothing that the run created is left, apart from what --keep asked for.
	CleanedUp bool   `json:"cleanedUp"`
	Specs     []Spec `json:"specs"`
}

// Filter is the user's selection of specs.
type Filter struct {
	Labels string   `json:"labels,omitempty"`
	Specs  []string `json:"specs,omitempty"`
	Skip   []string `json:"skip,omitempty"`
}

// Environment describes what, besides Kubernetes, can decide an outcome.
type Environment struct {
	Runtime     string    `json:"runtime,omitempty"`
	Kernel      string    `json:"kernel,omitempty"`
	Cgroup      string    `json:"cgroup,omitempty"`
	ImageSource string    `json:"imageSource,omitempty"`
	Sidecars    []Sidecar `json:"sidecars,omitempty"`
	NFSClient   string    `json:"nfsClient,omitempty"`
	Encryption  string    `json:"encryption,omitempty"`
	Filesystem  string    `json:"filesystem,omitempty"`
	// DriverVersion is the names and tags of the driver's own images.
	DriverVersion string `json:"driverVersion,omitempty"`
	// VM is the mode of the machine that the run was in, and how that was run.
	VM string `json:"vm,omitempty"`
}

// Sidecar names one CSI sidecar and its version.
type Sidecar struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// Spec is the result of one spec on one version.
type Spec struct {
	// ID is subject/name, such as expansion/online.
	ID          string   `json:"id"`
	Description string   `json:"description"`
	Labels      []string `json:"labels,omitempty"`
	// Feature names the run's feature with which the description holds, and Needs the run's capabilities that the spec tests.
	Feature string   `json:"feature,omitempty"`
	Needs   []string `json:"needs,omitempty"`
	// OnChange is what it means when the spec sees something else, if no feature says so.
	OnChange Effect  `json:"onChange,omitzero"`
	Outcome  Outcome `json:"outcome"`
	// Behaviour is set for a pass and for a known issue.
	Behaviour Behaviour `json:"behaviour,omitempty"`
	// Reason explains any outcome but passed, for which it is a remark or empty. For a failure it may run to many lines.
	Reason string `json:"reason"`
	// Observed says in a line which behaviour was seen. It holds no names or
	// timings, so it differs between two runs only if the behaviour does.
	Observed string  `json:"observed"`
	Seconds  float64 `json:"seconds"`
	Profile  string  `json:"profile,omitempty"`
	Attempts int     `json:"attempts"`
	// UsedDriver is true if the spec asked the run's driver for a volume.
	UsedDriver bool `json:"usedDriver,omitempty"`
	// Declined is a capability that the spec tried, and that the driver lacks.
	Declined string `json:"declined,omitempty"`
	// Cause digests the driver's error that a failed spec could not get past. It serves only to set SameAs, and is not saved.
	Cause string `json:"-"`
	// SameAs is the failed spec that stands for all with that cause.
	SameAs string `json:"sameAs,omitempty"`
	// NoLongerFails is true if the spec passed although its failure is accepted.
	NoLongerFails bool `json:"noLongerFails,omitempty"`
	// Failures is how many of the attempts failed.
	Failures int `json:"failures,omitempty"`
	// StartedAt is set for a spec that did not pass, to place its events among its steps.
	StartedAt time.Time  `json:"startedAt,omitzero"`
	Steps     []Step     `json:"steps,omitempty"`
	Events    []Event    `json:"events,omitempty"`
	Facts     []Fact     `json:"facts,omitempty"`
	Timings   Timings    `json:"timings,omitzero"`
	Evidence  []Evidence `json:"evidence,omitempty"`
	// Calls are the CSI calls on the volumes of a spec that failed, in the order in which they began.
	Calls []Call `json:"calls,omitempty"`
	// Rerun is a shell command that runs this spec again.
	Rerun string `json:"rerun,omitempty"`
}

// Step is one narrated part of a spec.
type Step struct {
	Text string `json:"text"`
	// At is the number of seconds from the spec's StartedAt.
	At      float64 `json:"at,omitempty"`
	Seconds float64 `json:"seconds"`
}

// Evidence is a text file saved for a failure, with secret values redacted.
type Evidence struct {
	Name string `json:"name"`
	// Path is relative to the folder of results.json, with forward slashes.
	Path string `json:"path"`
	// Excerpt is the end of the file, so that a report stands without its folder.
	Excerpt string `json:"excerpt,omitempty"`
}

// Outcome is what became of a spec.
type Outcome string

// The outcomes. Only Failed fails the gate, and NotRun withholds the verdict.
const (
	Passed        Outcome = "passed"
	Failed        Outcome = "failed"
	Accepted      Outcome = "accepted"
	KnownIssue    Outcome = "known-issue"
	NotApplicable Outcome = "not-applicable"
	Unsupported   Outcome = "unsupported"
	Skipped       Outcome = "skipped"
	NotCovered    Outcome = "not-covered"
	NotRun        Outcome = "not-run"
)

// Outcomes lists every outcome, in the order in which reports count them.
var Outcomes = []Outcome{Passed, Failed, Accepted, KnownIssue, NotApplicable, Unsupported, Skipped, NotCovered, NotRun}

// Executed reports whether the spec ran on a cluster and reached its end or its failure.
func (o Outcome) Executed() bool {
	return o == Passed || o == Failed || o == Accepted || o == KnownIssue
}

// Subject is the part of the ID before the slash, such as expansion.
func (s Spec) Subject() string {
	subject, _, _ := strings.Cut(s.ID, "/")
	return subject
}

// The phases of a cluster. A phase's text is one of these, and then the cluster's profile.
const (
	Creation = "creation: "
	Specs    = "specs: "
	Removal  = "removal: "
)

// Spec finds a result by its ID. One that is missing is not-run.
func (r Run) Spec(id string) Spec {
	if i := slices.IndexFunc(r.Specs, func(spec Spec) bool { return spec.ID == id }); i >= 0 {
		return r.Specs[i]
	}
	return Spec{Outcome: NotRun}
}
