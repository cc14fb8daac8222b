package cluster

import (
	"cmp"
	"context"
	"fmt"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// describe asks the cluster and its nodes, since the engine may not share this machine's kernel.
func (b *boot) describe(ctx context.Context) error {
	set := b.Images
	b.description = kube.Description{Profile: b.Profile.Name, CustomNode: b.CustomNode, StockTimers: b.StockTiming, Tap: !b.NoTap,
		DriverImage: set.Driver.Name, WorkloadImage: set.Workload.Name}
	server, err := b.client.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	b.description.Kubernetes = server.GitVersion
	if booted, err := versions.OfRelease(server.GitVersion); err != nil || booted.Minor != b.Version.Minor {
		return fmt.Errorf("the image for Kubernetes %s booted %s", b.Version.Minor, server.GitVersion)
	}
	environment := &b.description.Environment
	environment.ImageSource = string(set.Source)
	if environment.NFSClient, err = b.chooseNFSClient(ctx); err != nil {
		return err
	}
	if environment.Cgroup, err = b.controlPlane().Exec(ctx, "sh", "-c", "[ -e /sys/fs/cgroup/cgroup.controllers ] && echo v2 || echo v1"); err != nil {
		return err
	}
	if b.Driver != nil {
		return nil
	}
	environment.Filesystem = cmp.Or(b.Filesystem, config.Filesystems[0])
	for _, sidecar := range set.Sidecars() {
		environment.Sidecars = append(environment.Sidecars, results.Sidecar{Name: sidecar.Program, Version: sidecar.Version})
	}
	environment.Encryption, err = b.controlPlane().Exec(ctx, agentPath, "agent", "driver", "encryption-backend")
	return err
}
