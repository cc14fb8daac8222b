package runner

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const connectTimeout = 10 * time.Second

// Existing provides one cluster that `claimcheck cluster up` made, and leaves it running.
type Existing struct{ target Target }

// Connect checks the cluster before anything is created in it, and says which version it has.
func Connect(ctx context.Context, kubeconfig string) (Existing, images.Node, error) {
	var existing Existing
	client, err := kube.Connect(kubeconfig)
	if err != nil {
		return existing, images.Node{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if existing.target.Description, err = client.Description(ctx); err != nil {
		return existing, images.Node{}, err
	}
	if existing.target.Kubeconfig, err = filepath.Abs(kubeconfig); err != nil {
		return existing, images.Node{}, err
	}
	version, err := versions.OfRelease(existing.target.Kubernetes)
	return existing, images.Node{Version: version}, err
}

// Acquire returns the cluster if it has the profile.
func (e Existing) Acquire(_ context.Context, request Request) (Target, error) {
	if request.Profile.Name != e.target.Profile {
		return Target{}, fmt.Errorf("this cluster has the %s profile; use one from `claimcheck cluster up --profile %s`, or leave those specs out",
			e.target.Profile, request.Profile.Name)
	}
	return e.target, nil
}

// Release does nothing: each spec has removed what it made.
func (Existing) Release(context.Context, Request) error { return nil }

// Flags name the cluster.
func (e Existing) Flags(images.Node) []string {
	return []string{"--kubeconfig", e.target.Kubeconfig, "--storage-class", driver.StorageClass}
}
