package cluster

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/claimcheck/claimcheck/internal/agent/tapd"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
	"github.com/claimcheck/claimcheck/internal/sys/presence"
)

// step is one part of a boot. Once it has ended well, running it again changes nothing.
type step func(context.Context) error

func inOrder(steps ...step) step {
	return func(ctx context.Context) error {
		for _, next := range steps {
			if err := next(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}

func together(steps ...step) step {
	return func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		for _, next := range steps {
			group.Go(func() error { return next(ctx) })
		}
		return group.Wait()
	}
}

func (c Cluster) onEachNode(ctx context.Context, do func(context.Context, engine.Container) error) error {
	var steps []step
	for _, node := range c.nodes() {
		steps = append(steps, func(ctx context.Context) error { return do(ctx, node) })
	}
	return together(steps...)(ctx)
}

// boot is one cluster on its way up, with what its steps hand on to each other.
type boot struct {
	Cluster
	Options
	disks          diskPaths
	tapCredentials tapd.Credentials
	client         *kube.Client
	description    kube.Description
}

// Up creates the cluster, whose name must be free or Ours, and returns once it can run specs. After an error, call Down if it is Ours.
func (c Cluster) Up(ctx context.Context, options Options) (kube.Description, error) {
	c.oneNode = options.Profile.OneNode
	b := &boot{Cluster: c, Options: options}
	machines := inOrder(b.claimName, b.createNetwork, b.createDisks, together(b.runKind, inOrder(b.furnishNodes, together(b.supplyImages, b.startTaps))))
	software := inOrder(b.connectClient, b.suitPackagedDNS,
		together(inOrder(together(b.awaitProxies, b.fitTap), b.installDriver, b.awaitNodes), b.supplyRecyclerImage, b.describe),
		b.storeDescription)

	ctx, cancel := poll.Within(ctx, options.Timeout)
	defer cancel()
	if err := c.Log.Step("booting "+c.Name, func() error { return machines(ctx) }); err != nil {
		return b.description, errors.Join(context.Cause(ctx), err)
	}
	err := c.Log.Step("installing "+options.Driver.String(), func() error { return software(ctx) })
	return b.description, err
}

func (b *boot) claimName(context.Context) error {
	if b.Ours() {
		return nil
	}
	if err := presence.Mark(b.mark()); err != nil {
		return fmt.Errorf("%w: %w", ErrExists, err)
	}
	return nil
}

func (b *boot) connectClient(context.Context) (err error) {
	b.client, err = kube.Connect(b.Kubeconfig(), "")
	return err
}

func (b *boot) storeDescription(ctx context.Context) error {
	return b.client.SetDescription(ctx, b.description)
}
