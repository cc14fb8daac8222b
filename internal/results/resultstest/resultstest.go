// Package resultstest makes up results for tests.
package resultstest

import (
	"fmt"
	"slices"
	"time"

	"github.com/claimcheck/claimcheck/internal/results"
)

// File holds the runs.
func File(runs ...results.Run) results.File {
	return results.File{SchemaVersion: results.SchemaVersion, Runs: runs}
}

// Run is a run that finished and cleaned up.
func Run(kubernetes string, specs ...results.Spec) results.Run {
	return results.Run{Kubernetes: kubernetes, Claimcheck: "v0.1.0", Driver: "reference", CleanedUp: true, Specs: specs}
}

// Unavailable is a run of a version that the host cannot start.
func Unavailable(kubernetes string, ids ...string) results.Run {
	run := Run(kubernetes)
	run.Unavailable = "no node image can be had on this host"
	for _, id := range ids {
		run.Specs = append(run.Specs, Spec(id, results.NotRun))
	}
	return run
}

// Spec is a result with no details.
func Spec(id string, outcome results.Outcome) results.Spec {
	return results.Spec{ID: id, Outcome: outcome}
}

// Saw is a result that passed with the observation.
func Saw(id, observed string) results.Spec {
	return results.Spec{ID: id, Outcome: results.Passed, Observed: observed}
}

// Everywhere is a failed run with every field set, and the text in each that takes free text.
func Everywhere(text string) results.Run {
	return results.Run{
		Kubernetes: text, Claimcheck: text, Driver: text, Fault: text, Fingerprint: text,
		Filter: results.Filter{Labels: text, Specs: []string{text}},
		Environment: results.Environment{
			Runtime: text, Kernel: text, Cgroup: text, ImageSource: text, NFSClient: text, Encryption: text, Filesystem: text, VM: text,
			Sidecars: []results.Sidecar{{Name: text, Version: text}}, DriverVersion: text,
		},
		Features: []results.Feature{{Name: text, Title: text, Since: text, Until: text, Gate: text, GatedSince: text, Issue: text, Affects: text,
			Arrival: results.Effect{Meaning: text, Action: text}, Removal: results.Effect{Meaning: text, Action: text}}},
		Capabilities: []results.Capability{{Key: text, Means: text, Claim: results.Claimed}},
		StartedAt:    started, Seconds: 61.5, Unavailable: text, AllowUnavailable: true, Errors: []string{text}, CleanedUp: true,
		Specs: []results.Spec{{
			ID: text, Description: text, Labels: []string{text}, Outcome: results.Failed, Reason: text, Observed: text,
			Seconds: 1.25, Profile: text, Attempts: 2, Rerun: text,
			Feature: text, Needs: []string{text}, UsedDriver: true, StartedAt: started, Facts: []results.Fact{{Name: text, Value: text}},
			Events:   []results.Event{{Time: started, Object: text, Reason: text, Message: text}},
			Calls:    []results.Call{{Method: text, Volume: text, Node: text, Code: text, Message: text, SecretKeys: []string{text}, Tap: text}},
			Steps:    []results.Step{{Text: text, Seconds: 0.5}},
			Evidence: []results.Evidence{{Name: text, Path: "evidence/a #1.txt", Excerpt: text}},
		}},
	}
}

var started = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

// Matrix has 90 specs on each of n versions from 1.17 up. Four of the first 18 are unavailable,
// expansion/online fails on 1.22, and two specs change their behaviour along the way.
func Matrix(n int) results.File { return MatrixOf(n, 90) }

// SecretFeature is the one that a spec of Matrix follows.
var SecretFeature = results.Feature{Name: "node-expand-secret", Title: "Secrets for NodeExpandVolume", Since: "1.27", Gate: "CSINodeExpandSecret", GatedSince: "1.25",
	Arrival: results.Effect{Meaning: "Only new volumes get the secret.", Action: "Copy the data of old ones."}}

// DeviceIssue is the address of Matrix's known issue.
const DeviceIssue = "https://example.test/issues/1"

// MatrixOf is Matrix with another number of specs.
func MatrixOf(n, specs int) results.File {
	f := File()
	for minor := 17; minor < 17+n; minor++ {
		run := Run(fmt.Sprintf("v1.%d.%d", minor, 40-minor%40), matrixSpecs(minor, specs)...)
		if slices.Contains([]int{19, 26, 27, 28}, minor) {
			specs := run.Specs
			run = Unavailable(fmt.Sprintf("v1.%d", minor))
			for _, spec := range specs {
				run.Specs = append(run.Specs, results.Spec{ID: spec.ID, Description: spec.Description, Outcome: results.NotRun})
			}
		} else {
			run.StartedAt, run.Seconds = started, 214
			run.Capabilities = []results.Capability{
				{Key: "block", Means: "Claims can be raw devices.", Claim: results.Tried},
				{Key: "expansion", Means: "Volumes grow.", Claim: results.Detected},
				{Key: "topology", Means: "Volumes are made where they are asked for.", Claim: results.Claimed},
			}
			run.Environment = results.Environment{
				Runtime: "containerd 1.7.24", Kernel: "6.12.0", Cgroup: "v2", ImageSource: "packages", NFSClient: "kernel", Encryption: "dm-crypt",
				Sidecars: []results.Sidecar{{Name: "csi-provisioner", Version: "v3.6.4"}, {Name: "csi-resizer", Version: "v1.9.4"}},
			}
		}
		run.Features = []results.Feature{SecretFeature, {Name: "devices", Title: "Raw devices in privileged containers", Issue: DeviceIssue, Affects: "before 1.21.0",
			Arrival: results.Effect{Meaning: "Volumes are unchanged."}}}
		f.Runs = append(f.Runs, run)
	}
	return f
}

func matrixSpecs(minor, count int) []results.Spec {
	secret := Saw("expansion/secret-reaches-driver", "the node-expand secret does not reach the driver")
	secret.Feature, secret.Behaviour = SecretFeature.Name, results.Absent
	if minor >= 27 {
		secret.Observed, secret.Behaviour = "the node-expand secret reaches the driver", results.Present
	}
	online := Saw("expansion/online", "the filesystem grows while the pod runs")
	online.Needs, online.Facts = []string{"expansion"}, []results.Fact{{Name: "Filesystems that grow", Value: "xfs"}}
	if minor == 22 {
		online.StartedAt = started
		online.Events = []results.Event{{Time: started.Add(6 * time.Second), Object: "PersistentVolumeClaim/claim-1", Warning: true, Reason: "VolumeResizeFailed", Message: "the pool is full", Count: 3}}
		online.Calls = []results.Call{{At: 1, Seconds: 0.2, Method: "CreateVolume", Code: "OK"}, {At: 5.9, Seconds: 0.02, Method: "NodeExpandVolume", Volume: "vol-1", Code: "Internal", Message: "the pool is full"}}
		online.Outcome, online.Observed = results.Failed, ""
		online.Reason = "waited 2m0s for the claim to reach 5Gi\nWhile changing the claim:\nlast seen: 1Gi, with FileSystemResizePending"
		online.Rerun = "claimcheck run --kubernetes 1.22 --spec expansion/online"
		online.Evidence = []results.Evidence{{Name: "events", Path: "evidence/events.txt", Excerpt: "Warning VolumeResizeFailed"}}
	}
	device := Saw("block/privileged-device", "a privileged container gets its device")
	device.Feature, device.Needs = "devices", []string{"block"}
	if minor < 21 {
		device.Outcome, device.Observed = results.KnownIssue, "a privileged container does not get its device"
		device.Reason, device.Behaviour = DeviceIssue, results.Absent
	}
	gate := Saw("block/unbound-when-gate-off", "the pair stays unbound")
	if minor > 17 {
		gate = results.Spec{ID: gate.ID, Outcome: results.NotApplicable, Reason: "the gate is gone"}
	}
	specs := []results.Spec{secret, online, device, gate, {ID: "cloud/disk", Outcome: results.NotCovered, Reason: "it needs a real cloud"}}

	subjects := []string{"expansion", "local", "metrics", "reclaim", "snapshot", "statefulset"}
	for i := len(specs); i < count; i++ {
		specs = append(specs, Saw(fmt.Sprintf("%s/steady-%02d", subjects[i%len(subjects)], i), "the data is intact"))
	}
	for i := range specs {
		spec := &specs[i]
		spec.Description = "A made-up spec, with a description of about the length that real ones have"
		spec.Labels = []string{"core"}
		if spec.Outcome.Executed() {
			spec.Seconds, spec.Attempts, spec.Profile = 12.3, 1, "default"
			spec.Steps = []results.Step{{Text: "running a pod with a claim", Seconds: 4.1}, {Text: "changing the claim", At: 4.1, Seconds: 7}, {Text: "reading the data back", At: 11.1, Seconds: 1.2}}
			if spec.UsedDriver = spec.Subject() != "metrics"; spec.UsedDriver {
				spec.Timings = results.Timings{Bind: []float64{0.2 + float64(i%7)/10}, Start: []float64{2 + float64(i%9)}, Delete: []float64{1}}
			}
		}
	}
	return specs
}
