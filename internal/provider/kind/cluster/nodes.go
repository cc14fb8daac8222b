package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"strings"

	"golang.org/x/sync/errgroup"
	kind "sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"

	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
	"github.com/claimcheck/claimcheck/internal/sys/proc"
)

const (
	agentPath = "/usr/local/bin/claimcheck"

	// The podSubnet of kind-config/cluster.yaml, and each node's part of it.
	podNetwork      = "10.244.0.0/16"
	podSubnetFormat = "10.244.%d.0/24"
	cniFormat       = `{"cniVersion": "0.3.1", "name": "claimcheck", "plugins": [{"type": "ptp", "mtu": %s, "ipam": {
  "type": "host-local", "dataDir": "/run/cni-ipam", "ranges": [[{"subnet": %q}]], "routes": [{"dst": "0.0.0.0/0"}]}}]}`

	fuseMountHelper = "#!/bin/sh\nexec " + agentPath + " agent nfs mount \"$@\"\n"
)

// furnishNodes gives each node its neighbours' addresses, the agent and the images, once kind has started it.
func (b *boot) furnishNodes(ctx context.Context) error {
	var addresses []netip.Addr
	for _, node := range b.nodes() {
		address, err := awaitStart(ctx, node)
		if err != nil {
			return err
		}
		addresses = append(addresses, address)
	}
	group, ctx := errgroup.WithContext(ctx)
	for index, node := range b.nodes() {
		group.Go(func() error {
			if err := b.connect(ctx, index, addresses); err != nil {
				return err
			}
			if err := installAgent(ctx, node, b.Images.Agent); err != nil {
				return err
			}
			if _, err := node.Exec(ctx, agentPath, "agent", LoopNodesCommand); err != nil {
				return err
			}
			return b.loadImages(node, append(b.Images.ToLoad(node == b.controlPlane()), b.Load...))
		})
	}
	return group.Wait()
}

// safeToEnter is on a node's console once a command may run in it. Until systemd has shared out cgroup v2,
// such a command lands in the node's top cgroup, and one process there keeps systemd and the kubelet from using it.
var safeToEnter = regexp.MustCompile(`Reached target .*Multi-User System|detected cgroup v1`)

func awaitSystemd(ctx context.Context, node engine.Container) error {
	return poll.Until(ctx, "systemd on "+string(node), func() error {
		// An earlier start's lines say nothing of this one.
		started, err := engine.Docker(ctx, "container", "inspect", "--format={{.State.StartedAt}}", string(node))
		if err != nil {
			return err
		}
		console, err := engine.Docker(ctx, "logs", "--since="+started, string(node))
		if err == nil && !safeToEnter.MatchString(console) {
			err = errors.New(proc.Tail(console, 1))
		}
		return err
	})
}

func awaitStart(ctx context.Context, node engine.Container) (netip.Addr, error) {
	if err := awaitSystemd(ctx, node); err != nil {
		return netip.Addr{}, err
	}
	if err := poll.Until(ctx, "containerd on "+string(node), func() error {
		_, err := node.Exec(ctx, "test", "-S", "/run/containerd/containerd.sock")
		return err
	}); err != nil {
		return netip.Addr{}, err
	}
	address, err := engine.Docker(ctx, "inspect", "--format={{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}", string(node))
	if err != nil {
		return netip.Addr{}, err
	}
	return netip.ParseAddr(address)
}

// connect sets up one node's pod network, and the host entries that stand in for Docker's sealed-off resolver.
func (c Cluster) connect(ctx context.Context, index int, addresses []netip.Addr) error {
	node := c.nodes()[index]
	for peerIndex, peer := range c.nodes() {
		if peer == node {
			continue
		}
		const script = `{ grep -qxF "$1 $2" /etc/hosts || echo "$1 $2" >>/etc/hosts; } && ip route replace "$3" via "$1"`
		if _, err := node.Exec(ctx, "sh", "-c", script, "sh", addresses[peerIndex].String(), string(peer), fmt.Sprintf(podSubnetFormat, peerIndex)); err != nil {
			return err
		}
	}
	// Nothing beyond the nodes has a route back to a pod.
	const once = `iptables --wait -t nat -C "$@" 2>/dev/null || iptables --wait -t nat -A "$@"`
	if _, err := node.Exec(ctx, "sh", "-c", once, "sh", "POSTROUTING", "-s", podNetwork, "!", "-d", podNetwork, "-o", "eth0", "-j", "MASQUERADE"); err != nil {
		return err
	}
	mtu, err := node.Exec(ctx, "cat", "/sys/class/net/eth0/mtu")
	if err != nil {
		return err
	}
	cni := fmt.Sprintf(cniFormat, mtu, fmt.Sprintf(podSubnetFormat, index))
	return node.WriteFile(ctx, "/etc/cni/net.d/10-claimcheck.conflist", "644", strings.NewReader(cni))
}

func installAgent(ctx context.Context, node engine.Container, agent string) error {
	binary, err := os.Open(agent)
	if err != nil {
		return err
	}
	return errors.Join(node.WriteFile(ctx, agentPath, "755", binary), binary.Close())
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

// Logs returns what helps to explain a cluster that did not come up.
func (c Cluster) Logs(ctx context.Context) string {
	var logs strings.Builder
	for _, node := range c.nodes() {
		console, _ := engine.Docker(ctx, "logs", "--tail=50", string(node))
		const script = `journalctl --no-pager --lines=300; tail -n 30 /var/log/containers/*.log; true`
		inside, _ := node.Exec(ctx, "sh", "-c", script)
		logs.WriteString("=== " + string(node) + "\n" + console + "\n" + inside + "\n")
	}
	return logs.String()
}
