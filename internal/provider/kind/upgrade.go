package kind

import (
	"context"
	"fmt"
	"slices"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/provider"
	"github.com/claimcheck/claimcheck/internal/provider/kind/cluster"
	"github.com/claimcheck/claimcheck/internal/target"
)

// CheckPath says why this host cannot have one of an upgrade's versions. It builds nothing.
func (p *Provider) CheckPath(ctx context.Context, path []images.Node) error {
	for _, node := range path {
		_, _, err := p.Images.Choose(ctx, p.settings.Images, node)
		if err == nil && !config.MachineOf(p.Images.Engine.CgroupVersion).Boots(node.Version) {
			err = fmt.Errorf("it needs a host with %s, since an upgrade does not run in a VM", config.MachineFor(node.Version).Cgroup())
		}
		if err != nil {
			return fmt.Errorf("this upgrade goes through Kubernetes %s, which this host cannot have: %w", node.Version.Minor, err)
		}
	}
	return nil
}

func (p *Provider) release(ctx context.Context, node images.Node) (images.Release, error) {
	source, _, err := p.Images.Choose(ctx, p.settings.Images, node)
	if err != nil {
		return images.Release{}, err
	}
	return p.Images.Release(ctx, source, node)
}

// Upgrade carries out a stage, and saves the nodes' logs if it fails.
func (p *Provider) Upgrade(ctx context.Context, request provider.Request, stage target.Stage) (release string, err error) {
	c := p.Cluster(request)
	needed, err := p.gather(ctx, p.next, stage.Version, request.Log)
	if err != nil {
		return "", err
	}
	next := cluster.Next{Options: p.options(request, needed)}
	next.Version = stage.Version
	if at := slices.IndexFunc(request.Next, func(node images.Node) bool { return node.Version == stage.Version }); at >= 0 {
		if next.Release, err = p.release(ctx, request.Next[at]); err != nil {
			return "", err
		}
	}
	source, _, err := p.Images.Choose(ctx, p.settings.Images, request.Node)
	if err == nil {
		request.Node.Open = p.settings.OpenNetwork
		next.Images, err = p.Images.Prepare(ctx, source, request.Node)
	}
	if err != nil {
		return "", err
	}
	release, err = c.Upgrade(ctx, stage, next)
	return release, withLogs(ctx, err, c, request, "upgrade")
}
