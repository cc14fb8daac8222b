// Package provider says what a run asks of whoever gives it clusters. The packages below it answer that.
package provider

import (
	"context"
	"encoding/json"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/provider/vm"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// Provider is where a job gets its clusters.
type Provider interface {
	// Preview says what a dry run can know of a version's cluster. It changes nothing.
	Preview(images.Node) Preview
	// CanHave reports whether a cluster can be set up with the profile.
	CanHave(versions.Profile) bool
	// Guest prepares the VM in which a version has to run. It is nil if the version runs on this host.
	Guest(context.Context, Request) (*Guest, error)
	// Acquire returns a cluster that is ready for specs, or an images.UnavailableError if this host cannot have one.
	Acquire(context.Context, Request) (target.Target, error)
	// Upgrade carries out one stage in a cluster that was acquired, and returns the API server's version.
	Upgrade(context.Context, Request, target.Stage) (release string, err error)
	// Release follows every Acquire, whatever that returned. It works after an interrupt, and can be repeated.
	Release(context.Context, Request) error
	// Inputs digests what else decides the results, such as the driver's files. A run is resumed only with the same.
	Inputs() string
}

// Request asks for a cluster.
type Request struct {
	Node images.Node
	// Next are the versions that the cluster will be upgraded to, in order.
	Next    []images.Node
	Profile versions.Profile
	Name    string
	Log     progress.Log
	// EvidenceDir, if set, gets the logs of a cluster that does not come up, or whose upgrade fails.
	EvidenceDir string
}

// Preview is a cluster as a dry run sees it.
type Preview struct {
	// Lines introduce its plan.
	Lines []string
	// Target is nil if the cluster does not exist yet.
	Target *target.Target
}

// Guest is a VM that is ready to boot.
type Guest struct {
	Machine vm.Machine
	// Settings are the job's, as they suit the VM.
	Settings config.Settings
	// Parcel is for Unpack.
	Parcel json.RawMessage
}

// Unpack makes the provider inside a VM, where executable is claimcheck and its folder has the machine's files.
type Unpack func(settings config.Settings, parcel json.RawMessage, executable string) (Provider, error)
