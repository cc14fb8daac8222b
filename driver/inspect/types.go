// Package inspect asks the reference driver which calls it received and what its backend holds.
package inspect

import (
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// Call is one finished CSI call.
type Call struct {
	// Time is when the call finished.
	Time time.Time `json:"time"`
	// Took includes any Delay.
	Took time.Duration `json:"took,omitempty"`
	// Driver is the name under which the call was served.
	Driver string `json:"driver,omitempty"`
	// Method is the bare name, such as "NodeExpandVolume".
	Method string `json:"method"`
	// Node served the call, or was named by it in an attach or detach. Otherwise it is empty.
	Node     string `json:"node,omitempty"`
	VolumeID string `json:"volumeID"`
	// Secrets maps each key of the call's secret to the Digest of its value.
	Secrets     map[string]string `json:"secrets,omitempty"`
	MountFlags  []string          `json:"mountFlags,omitempty"`
	StagingPath string            `json:"stagingPath,omitempty"`
	// TargetPath is the volume_path of an expansion.
	TargetPath string `json:"targetPath,omitempty"`
	// AccessType is "block" or "mount", or empty if the request had no capability.
	AccessType string `json:"accessType,omitempty"`
	// AccessMode is CSI's name for it, such as "SINGLE_NODE_WRITER".
	AccessMode string `json:"accessMode,omitempty"`
	// ReadOnly is the request's readonly field.
	ReadOnly bool `json:"readOnly,omitempty"`
	// Requisite and Preferred are the zones of a CreateVolume, in the request's order.
	Requisite []string `json:"requisite,omitempty"`
	Preferred []string `json:"preferred,omitempty"`
	// Code is the name of the gRPC code, such as "OK" or "PermissionDenied".
	Code    string `json:"code"`
	Message string `json:"message,omitempty"`
}

// Digest is what a Call holds in place of a secret's value. It is unsalted, so that a spec can
// compare it, and so hides only values that cannot be guessed.
func Digest(value string) string {
	sum := sha256.Sum256([]byte(value))
	return "sha256:" + hex.EncodeToString(sum[:])
}

// Volume is what the backend holds for one volume.
type Volume struct {
	// ID has the reference driver's form, whichever driver made the volume.
	ID string `json:"id"`
	// Name is the one that CreateVolume was given.
	Name string `json:"name,omitempty"`
	// Zone is empty for a volume that is reachable from every zone.
	Zone string `json:"zone,omitempty"`
	// CapacityBytes is the size that the driver has promised.
	CapacityBytes int64 `json:"capacityBytes"`
	// BackingBytes is the true size of the backing file, a LUKS header included.
	BackingBytes int64 `json:"backingBytes"`
	Encrypted    bool  `json:"encrypted"`
	// SizeStep is what the volume's sizes are rounded up to, if its class or its attributes class says.
	SizeStep int64 `json:"sizeStep,omitempty"`
	// AttachedTo names nodes.
	AttachedTo []string `json:"attachedTo,omitempty"`
}

// Snapshot is what the backend holds for one snapshot.
type Snapshot struct {
	ID string `json:"id"`
	// SourceID is the handle of the volume that it was taken of.
	SourceID string `json:"sourceID"`
	// SizeBytes is the smallest volume that it can be restored to.
	SizeBytes int64 `json:"sizeBytes"`
}
