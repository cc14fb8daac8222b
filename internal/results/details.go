package results

import "time"

// Capability is something that a driver may be able to do, and on whose word the run took it to.
type Capability struct {
	Key   string `json:"key"`
	Means string `json:"means"`
	Claim Claim  `json:"claim"`
}

// Claim says why a driver was taken to have a capability, or to lack it.
type Claim string

// The first two are the driver config's word, and the next two are read from the cluster.
const (
	Claimed    Claim = "claimed"
	Disclaimed Claim = "disclaimed"
	Detected   Claim = "detected"
	Undetected Claim = "undetected"
	// Tried is for what nothing shows either way. Its specs find out, and the driver may decline.
	Tried Claim = "tried"
)

// Fact is something that a spec saw and did not judge, since a driver may rightly do it in several ways.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Timings are the seconds that each of a spec's operations on the driver's volumes took.
type Timings struct {
	// Bind runs from the moment that a claim can be provisioned until it is Bound.
	Bind []float64 `json:"bind,omitempty"`
	// Start runs from the creation of a pod with such a claim until it is ready.
	Start []float64 `json:"start,omitempty"`
	// Delete runs from the release of a volume with the policy Delete until it has gone.
	Delete []float64 `json:"delete,omitempty"`
}

// Event is a Kubernetes event about one of a failed spec's objects.
type Event struct {
	// Time is that of its first occurrence.
	Time    time.Time `json:"time"`
	Object  string    `json:"object"`
	Warning bool      `json:"warning,omitempty"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	Count   int       `json:"count,omitempty"`
}

// The names of the facts of a soak's check that has failed.
const (
	FoundAfter      = "Found after"
	ShortestHistory = "Shortest history"
)
