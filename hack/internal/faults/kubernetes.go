package faults

// The clusters of the trials that the usual one does not suit.
var (
	migrating    = Setting{Version: usual.Version, Profile: "migration"}
	behindGate   = Setting{Version: "1.25", Profile: "node-expand-secret-gate"}
	blockGateOff = Setting{Version: "1.17", Profile: "block-gate-off"}
)

const (
	hasTheFault   = `should have the fix of \S+, and shows the fault`
	notOnTheDisk  = `the disk should hold what pod \S+ wrote`
	notRebound    = `pointing the volume at the new claim.*claim \S+ is Lost`
	secretDropped = `no secret`
)

// kubernetesTrials have the witnesses of the specs about Kubernetes itself.
func kubernetesTrials() []Trial {
	return []Trial{
		trialOf("frozen-claim-ref",
			witness("binding/misbound-recovery", notRebound, "the claim stays Lost"),
			witness("binding/pod-stopped-before-repair", `repairing the retained one.*is Lost`, "the claim stays Lost"),
			witness("binding/stale-claim-ref", `pointing the volume at the new claim.*Pending`, "the claim stays Pending"),
			witness("binding/misbound-new-volume", `reserving the old one.*Available.*Released`, "the old volume stays Released")),
		trialOf("forgets-binding",
			witness("binding/misbound", `from its saved manifest.*Lost.*Pending`, "the claim is Pending, and not Lost")),
		trialOf("no-claim-protection",
			witness("binding/claim-in-use-is-protected", `should stay while its pod uses it, and has gone`, "the claim goes at once")),
		trialOf("default-by-name",
			witness("binding/two-default-classes", `first by name.*should get the newest default class`, "the claim gets an older class")),
		trialOf("raises-sizes",
			witness("api/negative-claim-size", `the claim should be invalid`, "the claim is accepted")),
		trialOf("unexpanded-subpath",
			witness("subpath/env-expansion", `should have a folder of its own`, "the second pod finds the first one's file")),
		trialOf("old-roles",
			witness("api/removed-cluster-roles", `system:csi-external-attacher should not exist`, "the role exists")),
		trialOf("caps-set-claims",
			witness("statefulset/first-run-creates-claim", `at least 20Gi.*1Gi`, "the volume is too small")),
		trialOf("deletes-set-claims",
			witness("statefulset/claim-outlives-set", `should not go with its set or its pod`, "the set owns the claim"),
			witness("statefulset/second-run-reuses-claim", `should reuse the claim`, "the second set finds no claim"),
			witness("statefulset/scale-keeps-claims", `scaling to one.*should be kept`, "a claim goes with its pod"),
			witness("statefulset/retention-policy", `Retain.*should be kept`, "a claim goes in spite of Retain")),
		trialOf("stale-mount-report",
			witness("statefulset/mount-status", `deleting the set.*mounted`, "the report outlasts the mount")),
		trialOf("drops-expand-secret",
			witness("expansion/secret-ref-on-volume", `lacks the class's csi.nodeExpandSecretRef`, "the volume has no reference"),
			witness("expansion/secret-reaches-driver", `reading the calls.*NodeExpandVolume`, "the call has no secret"),
			witness("expansion/secret-per-claim", `NodeExpandVolume.*secret`, "the call has no secret"),
			witness("expansion/secret-missing", notRefused, "the claim grows without its Secret"),
			witness("expansion/secret-changes-nothing-else", `comparing the two.*NodeExpandSecretRef`, "the volumes do not differ"),
			witness("expansion/secret-not-referenced", secretDropped+`.*seeing the new size`, "the control does not grow either"),
			witness("expansion/backend-check", `backend reports.*`+secretDropped, "the driver cannot ask its backend")),
		trialOf("always-expandable",
			witness("expansion/refused", `should be refused with "must support resize"`, "the patch is accepted")),
		trialOf("nfs-drops-writes",
			witness("reclaim/nfs-binds-and-persists", `writing to it.*`+lostFile, "the server lacks the file"),
			witness("reclaim/nfs-shared", `reading on the other.*`+lostFile, "the second node lacks the file")),
		trialOf("nfs-wiped-on-mount",
			witness("reclaim/nfs-delete-recreate", `creating the volume anew.*`+lostFile, "the new volume is empty"),
			witness("reclaim/nfs-retain-recreate", `creating the volume anew.*`+lostFile, "the new volume is empty")),
		trialOf("swaps-policies",
			witness("reclaim/nfs-delete-fails", `Awaited: +phase Failed.*Released`, "the volume is Released"),
			witness("reclaim/nfs-retain-releases", `Awaited: +phase Released.*Failed`, "the volume is Failed")),
		trialOf("idle-recycler",
			witness("reclaim/nfs-recycle", `the recycler should remove every file`, "the files are still there"),
			witness("reclaim/nfs-recycle-many-files", `the recycler should remove a single file`, "even one file stays")),
		trialOf("fails-released",
			witness("reclaim/csi-static-delete", hasTheFault, "the volume is Failed")),
		trialOf("old-provisioner",
			witness("reclaim/csi-volume-deleted-first", stillInBackend, "the backend still has the volume")),
		trialOf("impatient-detach",
			witness("attach/slow-detach", `should wait for the detach without an error`, "the controller logs a failed detach")),
		trialOf("privileged-without-devices",
			witness("block/privileged-device", hasTheFault, "the container lacks its device")),
		trialOf("wipes-local-volumes",
			witness("local/directory", `should keep its files`, "the file is gone"),
			witness("local/filesystem-reconstruction", `kubelet clean up.*`+lostFile, "the file is gone"),
			witness("local/block-reconstruction", `should keep its bytes`, "the device is cleared")),
		trialOf("old-plugin-folder",
			witness("plugins/registry-directory", `should not call a socket under plugins`, "the socket is called")),
		trialOf("swaps-csi-versions",
			witness("plugins/csi-v0-refused", `offering CSI 0.3:.*told that it is registered`, "the plugin is registered"),
			witness("plugins/csi-1-2", `offering CSI 1.2.*registration failed`, "the plugin is refused")),
		trialOf("drops-volume-class",
			witness("metrics/pv-collector", `BoundVolumes: 0.*BoundVolumes: 2`, "the counts are too low")),
		trialOf("overwrites-zone",
			witness("intree/volume-labels-kept", `zone-a.*zone-x`, "the label has changed")),
		trialOf("gluster-redirected",
			witness("intree/gluster-endpoint-ip", `plugin matched.*gluster.claimcheck.invalid`, "the claim waits for another provisioner")),

		migrating.trialOf("uncounted-volumes",
			witness("metrics/kubelet-managers", `using two volumes.*Actual: 0.*Actual: 2`, "the count does not rise"),
			witness("metrics/attach-detach", `using two volumes.*InUse: 0.*InUse: 2`, "the counts do not rise")),
		migrating.trialOf("private-volumes",
			witness("migration/gce-pd", notOnTheDisk, "the disk lacks what the pod wrote"),
			witness("migration/aws-ebs", notOnTheDisk, "the disk lacks what the pod wrote"),
			witness("migration/inline-staging-paths", notOnTheDisk, "the disk lacks what the pod wrote"),
			witness("migration/inline-read-only", `should find the disk's data.*missing`, "the readers find no files")),
		migrating.trialOf("no-volume-filters",
			witness("migration/topology", `in the other zone.*FailedScheduling`, "the pod goes to the wrong zone"),
			witness("limits/node-volume-limit", `one volume more.*exceed max volume count`, "the pod goes to the full node")),
		behindGate.trialOf("kubelet-gate-off",
			witness("expansion/secret-behind-gate", `NodeExpandVolume.*secret`, "the call has no secret")),
		behindGate.trialOf("hold-folders",
			witness("cloud/openstack-descriptor-leak", `should hold no folder of the volume open`, "folders are left open")),
		blockGateOff.trialOf("ignores-block-gate",
			witness("block/unbound-when-gate-off", `Pending.*Bound`, "the pair binds")),
	}
}

// Excuse says why a spec has no witness.
type Excuse struct{ Spec, Reason string }

const needsOldBinary = "It judges the code of a binary, and only a release from before the change could fail it"

// Excuses are the specs that have none.
func Excuses() []Excuse {
	return []Excuse{
		{"api/csinode-versions", "It reads which versions of an API the server has, and no setting brings back one that is gone"},
		{"api/graduated-gates", "It compares the kubelet's own list of gates with the version table, and no setting changes that list"},
		{"api/removed-gates", needsOldBinary},
		{"block/cleanup-after-kubelet-restart", needsOldBinary},
		{"class/volumes-are-new", "It never fails: an unsafe class ends the run with no verdict, which `make test-cluster` shows with several"},
		{"cloud/aws-attach-after-detach", needsOldBinary},
		{"cloud/aws-attach-device-name", "It needs no seeded fault, since v1.17.5 lacks the fix and the spec reports that as a known issue"},
		{"cloud/aws-describe-calls", needsOldBinary},
		{"intree/rbd-ignores-keyring", needsOldBinary},
		{"statefulset/missing-claim-recreated", needsOldBinary},
	}
}
