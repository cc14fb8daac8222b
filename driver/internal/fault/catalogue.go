// Package fault gives the driver one deliberate defect, by wrapping its services from outside.
package fault

import (
	"fmt"
	"slices"
)

// Fault is one defect.
type Fault struct{ Name, Does string }

// All returns every fault.
func All() []Fault {
	return []Fault{
		{"expand-noop", "reports a node expansion and does nothing"},
		{"expand-any-secret", "grows a volume whatever the node-expand secret is"},
		{"expand-skips-block", "grows filesystems, but not raw or encrypted devices"},
		{"secret-in-log", "logs the secret of a node expansion"},
		{"secret-in-error", "puts the secret in the message of a failed node expansion"},
		{"delete-noop", "keeps the backend's volume"},
		{"create-not-idempotent", "makes a new volume on each retry"},
		{"format-on-stage", "formats again at the second stage"},
		{"forget-on-restart", "forgets its volumes when it restarts"},
		{"restore-empty", "restores a snapshot with no data"},
		{"restore-not-grown", "restores a snapshot at its own size, whatever the claim asks for"},
		{"ignore-topology", "picks its own zone"},
		{"ignore-read-only", "mounts read-write"},
		{"share-private", "gives each writer of a shared volume a private folder"},
		{"ignore-mount-options", "drops mount options"},
		{"no-target-dir", "leaves creating the publish target to the kubelet"},
		{"stats-frozen", "repeats its first answer about a volume's usage"},
		{"snapshot-delete-noop", "keeps the backend's snapshot"},
		{"clone-empty", "clones a volume with no data"},
		{"snapshot-late", "restores the source volume as it is now, not as it was"},
		{"noexec", "mounts with noexec"},
		{"ignore-fs-type", "makes its default filesystem, whatever the class asks for"},
		{"small-filesystem", "makes a volume of half the size that it reports"},
		{"stage-resets-modes", "opens every file to all as it stages"},
		{"stage-resets-root", "gives a volume's root back to root as it stages"},
		{"restage-wipes", "empties a staging path that it finds mounted"},
		{"block-wiped-on-stage", "clears the start of a raw device as it stages"},
		{"unpublish-wipes", "removes a target's contents before it unmounts"},
		{"unpublish-all", "unmounts every pod's target when one pod leaves"},
		{"publish-once", "takes a second publish on a node for a repeat of the first"},
		{"leave-mount", "leaves a mount on the node"},
		{"mount-on-attach", "mounts a volume as soon as it is attached"},
		{"hold-folders", "keeps a published volume's folders open"},
		{"follow-links", "shows a link to a folder as a folder"},
		{"read-only-everywhere", "makes the whole filesystem read-only for one read-only publish"},
		{"mount-group-ignored", "says that it applies fsGroup itself, and does not"},
		{"node-local-data", "keeps a volume's data on the node of its first use"},
		{"inline-shared", "gives a pod's inline volumes one folder"},
		{"reuse-dirty", "gives a new raw device the blocks of a deleted one"},
		{"restore-loses-owners", "gives all files of a restore or a clone to root"},
		{"restore-loses-links", "leaves symbolic links out of a restore or a clone"},
		{"copy-truncated", "copies only the first half of a raw device"},
		{"clone-once", "fills only the first clone of a volume"},
		{"snapshot-dies-with-source", "loses a snapshot when its source is deleted"},
		{"snapshots-unlisted", "finds no snapshot by its ID in ListSnapshots"},
		{"group-one-by-one", "takes a group's snapshots one after the other"},
		{"group-drops-member", "leaves one volume out of a group snapshot"},
		{"modify-noop", "reports a modification and does nothing"},
		{"capacity-in-gib", "reports its capacity in GiB, not in bytes"},
		{"topology-unreported", "does not say which zone a volume is in"},
		{"topology-everywhere", "says of a zonal volume that it is in every zone"},
		{"expand-shared-fails", "asks for node expansion of a shared volume, and fails at it"},
		{"create-race", "gives one volume to all claims of the same second"},
		{"publish-race", "mixes up volumes that are published at once"},
		{"snapshot-race", "mixes up the sources of snapshots that are taken at once"},
		{"adopts-classless", "gives a class of its own to each claim that has none"},
		{"drops-owners", "takes owners that it does not know off claims"},
		{"stamps-phase-time", "keeps setting a volume's lastPhaseTransitionTime"},
		{"ignores-data-source", "gives an empty volume to a claim that waits for a populator"},
		{"reaps-released", "deletes the object of each Released volume, attached or not"},
		{"detach-noop", "reports a detach and keeps the attachment"},
		{"delete-again-fails", "fails a DeleteVolume that is repeated"},
		{"unpublish-again-fails", "fails a NodeUnpublishVolume that is repeated"},
		{"create-races", "makes two volumes for two calls that overlap"},
		{"names-in-memory", "makes a new volume for a retry that follows a restart"},
		{"empty-promise", "advertises GET_VOLUME and does not implement it"},
		{"trusts-its-record", "takes a volume for mounted if its own record says so, as after a reboot"},
		{"limit-once", "no longer reports a node's volume limit once it has staged a volume"},
		{"reattaches-on-upgrade", "detaches every volume and attaches it again when the API server's version changes"},
		{"growth-spoils-snapshots", "restores a snapshot with no data if its source has grown since"},
		{"copy-of-copy-empty", "copies no data from a volume that is itself a restore or a clone"},
		{"grown-copy-wiped", "empties a restore or a clone that has grown, when it is next staged"},
		{"delete-without-id", "accepts a DeleteVolume that names no volume"},
	}
}

// Check accepts the name of a fault, or none.
func Check(name string) error {
	var known []string
	for _, fault := range All() {
		known = append(known, fault.Name)
	}
	if name != "" && !slices.Contains(known, name) {
		return fmt.Errorf("unknown fault %q: there are %q", name, known)
	}
	return nil
}
