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
		{"detach-noop", "reports a detach and keeps the attachment"},
		{"delete-again-fails", "fails a DeleteVolume that is repeated"},
		{"unpublish-again-fails", "fails a NodeUnpublishVolume that is repeated"},
		{"create-races", "makes two volumes for two calls that overlap"},
		{"names-in-memory", "makes a new volume for a retry that follows a restart"},
		{"empty-promise", "advertises GET_VOLUME and does not implement it"},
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
