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
	// Method is the bare name, such as "NodeExpandVolume".
	Method string `json:"method"`
	// Node served the call, or was named by it in an attach or detach. Otherwise it is empty.
	Node     string `json:"node,omitempty"`
	VolumeID string `json:"volumeID"`
	// Secrets maps each key of the call's secret to the Digest of its value.
	Secrets    map[string]string `json:"secrets,omitempty"`
	MountFlags []string          `json:"mountFlags,omitempty"`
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
	ID string `json:"id"`
	// CapacityBytes is the size that the driver has promised.
	CapacityBytes int64 `json:"capacityBytes"`
	// BackingBytes is the true size of the backing file, a LUKS header included.
	BackingBytes int64 `json:"backingBytes"`
	Encrypted    bool  `json:"encrypted"`
	// AttachedTo names nodes.
	AttachedTo []string `json:"attachedTo,omitempty"`
}
