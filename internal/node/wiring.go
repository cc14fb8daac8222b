package node

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
	"github.com/claimcheck/claimcheck/internal/sys/proc"
)

// AgentPath is where a node has claimcheck's own binary.
const AgentPath = "/usr/local/bin/claimcheck"

const (
	// The podSubnet of kind-config/cluster.yaml, and each node's part of it.
	podNetwork      = "10.244.0.0/16"
	podSubnetFormat = "10.244.%d.0/24"
	cniFormat       = `{"cniVersion": "0.3.1", "name": "claimcheck", "plugins": [{"type": "ptp", "mtu": %s, "ipam": {
  "type": "host-local", "dataDir": "/run/cni-ipam", "ranges": [[{"subnet": %q}]], "routes": [{"dst": "0.0.0.0/0"}]}}]}`
)

// safeToEnter is on a node's console once a command may run in it. Until systemd has shared out cgroup v2,
// such a command lands in the node's top cgroup, and one process there keeps systemd and the kubelet from using it.
var safeToEnter = regexp.MustCompile(`Reached target .*Multi-User System|detected cgroup v1`)

// AwaitStart waits until a node's container takes commands, and its runtime listens.
func AwaitStart(ctx context.Context, node engine.Container) error {
	if err := poll.Until(ctx, "systemd on "+string(node), func() error {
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
	}); err != nil {
		return err
	}
	return poll.Until(ctx, "containerd on "+string(node), func() error {
		_, err := node.Exec(ctx, "test", "-S", "/run/containerd/containerd.sock")
		return err
	})
}

// Connect sets up a node's pod network, and the host entries that stand in for Docker's sealed-off resolver.
// It has to follow each start of the container. all are the cluster's nodes, with the control plane first.
func Connect(ctx context.Context, node engine.Container, all []engine.Container) error {
	for index, peer := range all {
		if peer == node {
			continue
		}
		address, err := engine.Docker(ctx, "inspect", "--format={{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}", string(peer))
		if err != nil {
			return err
		}
		const script = `ip route replace "$3" via "$1" && { grep -qxF "$1 $2" /etc/hosts || echo "$1 $2" >>/etc/hosts; }`
		if _, err := node.Exec(ctx, "sh", "-c", script, "sh", address, string(peer), fmt.Sprintf(podSubnetFormat, index)); err != nil {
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
	cni := fmt.Sprintf(cniFormat, mtu, fmt.Sprintf(podSubnetFormat, slices.Index(all, node)))
	return node.WriteFile(ctx, "/etc/cni/net.d/10-claimcheck.conflist", "644", strings.NewReader(cni))
}
