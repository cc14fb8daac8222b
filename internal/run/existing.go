package run

import (
	"context"

	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// Existing provides one cluster that is already up, and leaves it running.
type Existing struct{ Target target.Target }

// CanHave is false, since the cluster is set up already. A spec that needs another profile is unsupported there.
func (Existing) CanHave(versions.Profile) bool { return false }

// Acquire returns the cluster.
func (e Existing) Acquire(context.Context, Request) (target.Target, error) { return e.Target, nil }

// Release does nothing: each spec has removed what it made.
func (Existing) Release(context.Context, Request) error { return nil }

// Flags name the cluster.
func (e Existing) Flags(images.Node) []string {
	return []string{"--kubeconfig", e.Target.Kubeconfig, "--context", e.Target.Context}
}

// Inputs is empty, since only a matrix is resumed.
func (Existing) Inputs() string { return "" }
