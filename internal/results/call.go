package results

// MaxCalls is how many of a spec's calls a results file keeps: the latest. The evidence has them all.
const MaxCalls = 200

// Call is one CSI call on a volume of a spec that failed. It holds no secret's value.
type Call struct {
	// At is when the call began, in seconds after the spec did.
	At      float64 `json:"at"`
	Seconds float64 `json:"seconds"`
	// Method is the bare name, such as NodeStageVolume.
	Method string `json:"method"`
	// Volume is the driver's ID for it, or the name that a failed creation asked for.
	Volume string `json:"volume,omitempty"`
	Node   string `json:"node,omitempty"`
	// Code is gRPC's name for the outcome, such as OK or NotFound. It is empty if the call had not returned.
	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
	// SecretKeys are the keys of the secret that came with the call.
	SecretKeys []string `json:"secretKeys,omitempty"`
	// Tap says what the tap did to the call at the spec's request, such as "reply lost".
	Tap string `json:"tap,omitempty"`
}
