package run

import (
	"context"

	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// Provider is where a job gets its clusters.
type Provider interface {
	// CanHave reports whether a cluster can be set up with the profile.
	CanHave(versions.Profile) bool
	// Acquire returns a cluster that is ready for specs, or an images.UnavailableError if this host cannot have one.
	Acquire(context.Context, Request) (target.Target, error)
	// Release follows every Acquire, whatever that returned. It works after an interrupt, and can be repeated.
	Release(context.Context, Request) error
	// Flags are those that make `claimcheck run` use such a cluster again.
	Flags(images.Node) []string
	// Inputs digests what else decides the results, such as the driver's files. A run is resumed only with the same.
	Inputs() string
}

// Request asks for a cluster.
type Request struct {
	Node    images.Node
	Profile versions.Profile
	Name    string
	Log     progress.Log
	// EvidenceDir, if set, gets the logs of a cluster that does not come up.
	EvidenceDir string
}
