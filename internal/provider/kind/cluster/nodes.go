package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	kind "sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"

	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/node"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const (
	agentPath = node.AgentPath

	fuseMountHelper = "#!/bin/sh\nexec " + agentPath + " agent nfs mount \"$@\"\n"
)

// furnishNodes gives each node its neighbours' addresses and the agent, once kind has started it.
func (b *boot) furnishNodes(ctx context.Context) error {
	for _, container := range b.nodes() {
		if err := node.AwaitStart(ctx, container); err != nil {
			return err
		}
		if b.Version.Has(versions.ClosedConnections) {
			if err := container.WriteFile(ctx, "/etc/default/claimcheck-kubelet", "644", strings.NewReader("DISABLE_HTTP2=true\n")); err != nil {
				return err
			}
		}
	}
	return b.onEachNode(ctx, func(ctx context.Context, container engine.Container) error {
		if err := node.Connect(ctx, container, b.nodes()); err != nil {
			return err
		}
		if err := installProgram(ctx, container, b.Images.Agent, agentPath); err != nil {
			return err
		}
		return node.MindLoopDevices(ctx, container)
	})
}

func (b *boot) supplyImages(ctx context.Context) error {
	return b.onEachNode(ctx, func(_ context.Context, container engine.Container) error {
		return b.loadImages(container, append(b.Images.ToLoad(container == b.controlPlane()), b.Load...))
	})
}

func installProgram(ctx context.Context, node engine.Container, from, to string) error {
	binary, err := os.Open(from)
	if err != nil {
		return err
	}
	return errors.Join(node.WriteFile(ctx, to, "755", binary), binary.Close())
}

func (c Cluster) loadImages(container engine.Container, wanted []images.Image) error {
	nodes, err := kind.NewProvider(kind.ProviderWithDocker()).ListNodes(c.Name)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		if node.String() != string(container) {
			continue
		}
		for _, image := range wanted {
			archive, err := os.Open(image.Archive)
			if err != nil {
				return err
			}
			if err := errors.Join(nodeutils.LoadImageArchive(node, archive), archive.Close()); err != nil {
				return fmt.Errorf("loading %s into %s: %w", image.Name, container, err)
			}
		}
	}
	return nil
}

// chooseNFSClient leaves mount.nfs alone where the kernel has a client, and replaces it where not.
func (c Cluster) chooseNFSClient(ctx context.Context) (string, error) {
	// An old image's modprobe may not read a new kernel's modules. A mount with no server fails, but has the host load them.
	const script = `{ modprobe nfsv4 || mount --internal-only -t nfs4 none /mnt; } 2>/dev/null; cat /proc/filesystems`
	filesystems, err := c.controlPlane().Exec(ctx, "sh", "-c", script)
	if err != nil || strings.Contains(filesystems, "nfs4") {
		return "kernel", err
	}
	for _, node := range c.nodes() {
		if err := node.WriteFile(ctx, "/sbin/mount.nfs", "755", strings.NewReader(fuseMountHelper)); err != nil {
			return "", err
		}
	}
	return "fuse", nil
}

// Logs returns what helps to explain a cluster that did not come up, or an upgrade that failed.
func (c Cluster) Logs(ctx context.Context) string {
	var logs strings.Builder
	for _, node := range c.nodes() {
		console, _ := engine.Docker(ctx, "logs", "--tail=50", string(node))
		const script = `journalctl --no-pager --lines=300; tail -n 30 /var/log/containers/*.log; cat ` + upgradeLog + ` 2>/dev/null; true`
		inside, _ := node.Exec(ctx, "sh", "-c", script)
		logs.WriteString("=== " + string(node) + "\n" + console + "\n" + inside + "\n")
	}
	return logs.String()
}
