// Package wire is the private HTTP protocol between package inspect and the controller.
package wire

import "time"

// The Service in front of the controller.
const (
	Service = "claimcheck-controller"
	Port    = "inspect"
)

// Every request has the key in a header. The client reads it from a Secret, and the controller from its environment.
const (
	KeyHeader   = "X-Claimcheck-Key"
	KeySecret   = "claimcheck-inspection"
	KeyField    = "key"
	KeyVariable = "INSPECTION_KEY"
)

// Each path is a single segment, and the volume goes in the query, so that no proxy rewrites an ID.
const (
	Calls    = "calls"
	Volume   = "volume"
	Volumes  = "volumes"
	Contains = "contains"
	Hold     = "hold"
	Unhold   = "unhold"
	Snapshot = "snapshot"
	Delay    = "delay"

	VolumeParameter = "id"
)

// MaxNeedle is the longest byte string that Contains looks for.
const MaxNeedle = 1 << 20

// Reply wraps every answer. The client demands the marker, so that nothing which a proxy says can
// pass for "no such volume".
type Reply[T any] struct {
	Answered bool `json:"answered"`
	Value    T    `json:"value"`
}

// DelayRequest is the body of a request to Delay.
type DelayRequest struct {
	Method   string        `json:"method"`
	Duration time.Duration `json:"duration"`
}
