// Package faults tries the specs on seeded faults: those of the reference driver, and those of a cluster.
package faults

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/claimcheck/claimcheck/internal/results"
)

// Witness is a spec that should fail under a fault. A failure counts only if its reason matches.
type Witness struct {
	Spec   string
	reason *regexp.Regexp
	// Sees completes the sentence "It fails because…".
	Sees string
}

func witness(spec, reason, sees string) Witness {
	return Witness{spec, regexp.MustCompile("(?s)" + reason), sees}
}

// Trial is one fault, and all the specs that have to catch it.
type Trial struct {
	Fault     string
	Witnesses []Witness
	Setting
	// HarmlessOn is set for a fault that shows only from some version on.
	HarmlessOn string
}

// Setting is the cluster that a trial needs.
type Setting struct {
	Version, Profile string
	// From is set for a trial of `claimcheck upgrade`.
	From string
}

// usual has every feature that most witnesses need.
var usual = Setting{Version: "1.34", Profile: "default"}

const (
	smallFilesystem = `seeing the new size.*a filesystem in pod \S+ that fills`
	smallDevice     = `the device in the pod has.*seeing the new size`
	notRefused      = `should have been refused, and the claim has grown`
	stillInBackend  = `the backend should no longer have volume`
	notTheVolume    = `after a reboot, a pod should find its synced data.*files are missing`
	lostFile        = `can't open 'random.bin': No such file`
)

func (s Setting) trialOf(fault string, witnesses ...Witness) Trial {
	return Trial{Fault: fault, Witnesses: witnesses, Setting: s}
}

func trialOf(fault string, witnesses ...Witness) Trial { return usual.trialOf(fault, witnesses...) }

// Trials has an entry for each fault.
func Trials() []Trial {
	return slices.Concat(driverTrials(), anyDriverTrials(), kubernetesTrials(), upgradeTrials())
}

func driverTrials() []Trial {
	return []Trial{
		trialOf("expand-noop",
			witness("expansion/online", smallFilesystem, "the filesystem in the pod has its old size"),
			witness("expansion/block", smallDevice, "the device in the pod has its old size"),
			witness("expansion/repeated", smallFilesystem, "the filesystem in the pod has its old size"),
			witness("expansion/recovers", smallFilesystem, "the filesystem does not grow to the lowered size"),
			witness("expansion/pod-replaced", `in the next one.*a filesystem in pod \S+ that fills`, "the next pod has the old size"),
			witness("ephemeral/generic", `growing.*a filesystem in pod \S+ that fills`, "the ephemeral volume has its old size")),
		trialOf("expand-any-secret",
			witness("expansion/secret-wrong", notRefused, "the claim grows with a wrong password"),
			witness("expansion/secret-not-referenced", notRefused, "the claim grows with no secret"),
			witness("expansion/luks-filesystem", notRefused, "the claim grows with a wrong passphrase"),
			witness("expansion/luks-block", notRefused, "the claim grows with a wrong passphrase")),
		trialOf("expand-skips-block",
			witness("expansion/block", smallDevice, "the device in the pod has its old size")),
		trialOf("secret-in-log",
			witness("expansion/secret-stays-secret", `a password is in the logs of the driver's pods`, "the password is in the driver's log")),
		trialOf("secret-in-error",
			witness("expansion/secret-stays-secret", `a password is in the events`, "the password is in an event")),
		trialOf("delete-noop",
			witness("volume/deleted", stillInBackend, "the backend still has the volume"),
			witness("reclaim/csi-delete", stillInBackend, "the backend still has the volume"),
			witness("reclaim/csi-volume-deleted-first", stillInBackend, "the backend still has the volume")),
		trialOf("create-not-idempotent",
			witness("driver/retried-create", `the backend should have one volume for the claim`, "the backend has two volumes for one claim")),
		trialOf("format-on-stage",
			witness("driver/data-survives-restage", `the volume should keep its data`, "the files are gone on the second node"),
			witness("reclaim/csi-retain", `should keep its data.*missing`, "the retained volume has lost its files"),
			witness("reclaim/csi-policy-change", lostFile, "the retained volume has lost its file"),
			witness("binding/volume-lost", lostFile, "the storage has lost its file"),
			witness("expansion/offline", `should keep its data.*missing`, "the next pod finds no files")),
		trialOf("forget-on-restart",
			witness("driver/survives-restart", `mounting the idle volume.*NotFound`, "the restarted driver does not know the volume")),
		trialOf("restore-empty",
			witness("snapshot/restore", `of the snapshot's moment.*files are missing`, "the restored volume has no files"),
			witness("access/many-readers", `should find the source's data.*missing`, "the readers find no files"),
			witness("snapshot/deletion-policy", `restoring the retained one.*files are missing`, "the retained snapshot restores no files"),
			witness("snapshot/restore-larger", `of the snapshot's moment.*files are missing`, "the restored volume has no files")),
		trialOf("restore-not-grown",
			witness("snapshot/restore-larger", `restoring a snapshot.*a filesystem in pod \S+ that fills`, "the filesystem has the snapshot's size")),
		trialOf("ignore-topology",
			witness("topology/immediate", `the volume should be in`, "the volume is not in the allowed zone"),
			witness("topology/wait-for-consumer", `the volume should be in`, "the volume is not in the pod's zone")),
		trialOf("ignore-read-only",
			witness("driver/read-only", `the publish should be read-only on the node`, "the node can write to the volume")),
		trialOf("share-private",
			witness("access/many-writers", `should see the other's file`, "the pod on the second node does not see the first one's file")),
		trialOf("ignore-mount-options",
			witness("volume/mount-options", `The class asks for noatime`, "the mount lacks the option"),
			witness("binding/stage-secret-and-options", `to contain element matching.*discard`, "the mount lacks the option")),
		{Fault: "no-target-dir", HarmlessOn: "1.18", Setting: Setting{Version: "1.20", Profile: usual.Profile}, Witnesses: []Witness{
			witness("reclaim/csi-delete", `FailedMount.*does not exist`, "the publish finds no target")}},
		trialOf("stats-frozen",
			witness("metrics/kubelet-volume-stats", `the series should follow what the pod wrote`, "the series do not follow a write")),
		trialOf("snapshot-delete-noop",
			witness("snapshot/deletion-policy", `Delete should remove the backend's snapshot`, "the backend still has the snapshot")),
		trialOf("clone-empty",
			witness("driver/clone", `the clone should have the source's data`, "the clone has no files")),
		trialOf("snapshot-late",
			witness("snapshot/restore", `of the snapshot's moment.*has other contents`, "the restored volume has later writes")),
		trialOf("detach-noop",
			witness("driver/data-survives-restage", `the backend should have detached the volume`, "the backend still has the attachment"),
			witness("node/reboot-block-pod-deleted", `its attachment go.*the backend should have detached the volume`, "the backend still has the attachment"),
			witness("node/controller-restart", `detach that volume.*the backend should have detached the volume`, "the freed volume stays attached in the backend")),
		trialOf("trusts-its-record",
			witness("node/reboot", notTheVolume, "the pod has an empty folder"),
			witness("node/reboot-pod-replaced", notTheVolume, "the pod has an empty folder")),
		trialOf("limit-once",
			witness("node/driver-absent", `should come back with the limit that it had`, "the node has no limit any more")),
		trialOf("delete-again-fails",
			witness("calls/repeated", `^DeleteVolume of \S+ succeeded.*failed when it came again`, "the second DeleteVolume gives NotFound"),
			witness("calls/reply-lost", `^DeleteVolume of \S+ succeeded.*failed when it came again`, "the provisioner's retry gives NotFound")),
		trialOf("unpublish-again-fails",
			witness("calls/repeated", `^NodeUnpublishVolume of \S+ succeeded.*failed when it came again`, "the second NodeUnpublishVolume fails"),
			witness("calls/reply-lost", `^NodeUnpublishVolume of \S+ succeeded.*failed when it came again`, "the kubelet's retry fails")),
		trialOf("create-races",
			witness("calls/overlapping", `^CreateVolume of .* made a second one`, "the twins return two volumes")),
		trialOf("names-in-memory",
			witness("calls/driver-killed", `^CreateVolume of .* made a second one`, "the restarted driver returns another volume")),
		trialOf("empty-promise",
			witness("calls/contract", `^ControllerGetVolume on \S+ MUST be implemented`, "ControllerGetVolume is Unimplemented")),
		trialOf("delete-without-id",
			witness("calls/sanity", `DeleteVolume should fail when no volume id is provided`, "the case for a missing ID fails")),
		trialOf("reaps-released",
			witness("binding/attached-volume-outlives-claim", `an attached volume should not be deleted`, "the volume is being deleted")),
		trialOf("topology-everywhere",
			witness("topology/immediate", `using the volume in each place.*zone`, "a pod cannot use the volume in the other zone"),
			witness("topology/wait-for-consumer", `using the volume in each place.*zone`, "a pod cannot use the volume in the other zone")),
	}
}

// Specs lists the distinct witnesses of the trials.
func Specs(trials ...Trial) (ids []string) {
	for _, trial := range trials {
		for _, witness := range trial.Witnesses {
			ids = append(ids, witness.Spec)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Missed says of each witness that did not catch the fault in the run what became of it.
func (t Trial) Missed(run results.Run) (problems []string) {
	for _, witness := range t.Witnesses {
		switch spec := run.Spec(witness.Spec); {
		case spec.Outcome != results.Failed:
			problems = append(problems, fmt.Sprintf("%s survived %s, which is %s: %s", t.Fault, witness.Spec, spec.Outcome, spec.Reason))
		case !witness.reason.MatchString(spec.Reason):
			problems = append(problems, fmt.Sprintf("under %s, %s failed for an unrelated reason: %s", t.Fault, witness.Spec, spec.Reason))
		}
	}
	return problems
}

// NotPassed names the specs that should have passed in the run, and did not. A known issue of Kubernetes is no failure, so a fault's still stands out.
func NotPassed(run results.Run, ids []string) (problems []string) {
	for _, id := range ids {
		if spec := run.Spec(id); spec.Outcome != results.Passed && spec.Outcome != results.KnownIssue {
			problems = append(problems, fmt.Sprintf("%s should pass on %s, and is %s: %s", id, run.Kubernetes, spec.Outcome, spec.Reason))
		}
	}
	return problems
}
