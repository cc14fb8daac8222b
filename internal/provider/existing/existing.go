// Package existing provides the user's own cluster, and leaves it running.
package existing

import (
	"context"
	"errors"

	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/provider"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// Provider has one cluster that is already up.
type Provider struct{ Target target.Target }

// Preview says what was assumed about the cluster.
func (p Provider) Preview(images.Node) provider.Preview {
	lines := []string{"Assumed:"}
	for _, assumption := range p.Target.Assumptions() {
		lines = append(lines, "  "+assumption)
	}
	if !p.Target.ClassTried {
		lines = append(lines, "Before any other spec, "+catalog.TrialID+" would make sure that the class is safe.")
	}
	return provider.Preview{Lines: append(lines, "Plan for context "+p.Target.Context+":"), Target: &p.Target}
}

// CanHave is false, since the cluster is set up already. A spec that needs another profile is unsupported there.
func (Provider) CanHave(versions.Profile) bool { return false }

// Guest is nil, since nothing has to boot.
func (Provider) Guest(context.Context, provider.Request) (*provider.Guest, error) { return nil, nil }

// Acquire returns the cluster.
func (p Provider) Acquire(context.Context, provider.Request) (target.Target, error) {
	return p.Target, nil
}

// Upgrade refuses, since the cluster is the user's.
func (Provider) Upgrade(context.Context, provider.Request, target.Stage) (string, error) {
	return "", errors.ErrUnsupported
}

// Release does nothing: each spec has removed what it made.
func (Provider) Release(context.Context, provider.Request) error { return nil }

// Inputs is empty, since only a matrix is resumed.
func (Provider) Inputs() string { return "" }
