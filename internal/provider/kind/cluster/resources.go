package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/claimcheck/claimcheck/internal/agent/devices"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
)

const (
	// ownerLabel marks the network, the volumes and their holders. It is the proof that a cluster is claimcheck's.
	ownerLabel = "io.claimcheck.cluster"
	kindLabel  = "io.x-k8s.kind.cluster"

	releaseTimeout = 45 * time.Second
	downTimeout    = 4 * time.Minute
)

// holdings is what the engine has under a cluster's name.
type holdings struct{ containers, holders, networks, volumes []string }

func (h holdings) owned() bool { return len(h.networks)+len(h.volumes) > 0 }

func (c Cluster) holdings(ctx context.Context) (holdings, error) {
	var failed error
	list := func(label string, command ...string) []string {
		out, err := engine.Docker(ctx, append(command, "--filter", "label="+label+"="+c.Name)...)
		failed = errors.Join(failed, err)
		return strings.Fields(out)
	}
	found := holdings{
		containers: list(kindLabel, "ps", "--all", "--quiet"),
		holders:    list(ownerLabel, "ps", "--all", "--quiet"),
		networks:   list(ownerLabel, "network", "ls", "--quiet"),
		volumes:    list(ownerLabel, "volume", "ls", "--quiet"),
	}
	return found, failed
}

// Exists reports whether claimcheck has a cluster of this name, or a part of one.
func (c Cluster) Exists(ctx context.Context) (bool, error) {
	found, err := c.holdings(ctx)
	return found.owned(), err
}

// CheckNameIsFree returns ErrExists if the engine has a cluster of this name, whoever made it.
func (c Cluster) CheckNameIsFree(ctx context.Context) error {
	found, err := c.holdings(ctx)
	switch {
	case err != nil:
		return err
	case found.owned():
		return fmt.Errorf("%w; remove it with `claimcheck cluster down --name %s`, or choose another --name", ErrExists, c.Name)
	case len(found.containers) > 0:
		return fmt.Errorf("%w: kind's cluster %s, which claimcheck did not make; choose another --name", ErrExists, c.Name)
	}
	return nil
}

func (c Cluster) label() string { return "--label=" + ownerLabel + "=" + c.Name }

// Down removes the cluster with its mounts and loop devices. It goes on after
// ctx is cancelled, and does nothing to a cluster that is not claimcheck's.
func (c Cluster) Down(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.limit(downTimeout))
	defer cancel()
	found, err := c.holdings(ctx)
	if err != nil {
		return err
	}
	if !found.owned() {
		return c.forget()
	}
	return c.Log.Step("removing "+c.Name, func() error {
		var released error
		for _, node := range found.containers {
			released = errors.Join(released, c.release(ctx, engine.Container(node)))
		}
		for _, removal := range []struct{ command, names []string }{
			{[]string{"rm", "--force", "--volumes"}, found.containers},
			{[]string{"rm", "--volumes"}, found.holders},
			// With --force, one that has gone with its holder is no error.
			{[]string{"volume", "rm", "--force"}, found.volumes},
			// Last, since Names finds a cluster by it.
			{[]string{"network", "rm"}, found.networks},
		} {
			if len(removal.names) == 0 {
				continue
			}
			if _, err := engine.Docker(ctx, append(removal.command, removal.names...)...); err != nil {
				return fmt.Errorf("%w\nTry again with: claimcheck cluster down --name %s", errors.Join(released, err), c.Name)
			}
		}
		return errors.Join(released, c.forget())
	})
}

func (c Cluster) limit(usual time.Duration) time.Duration {
	if c.Stretch == nil {
		return usual
	}
	return c.Stretch(usual)
}

func (c Cluster) forget() error {
	c.Keep()
	return os.RemoveAll(c.dir())
}

// release lets go of what belongs to the kernel and would outlive the node's
// container, or hang its removal: loop devices, and mounts whose server is about to go.
func (c Cluster) release(ctx context.Context, node engine.Container) error {
	ctx, cancel := context.WithTimeout(ctx, c.limit(releaseTimeout))
	defer cancel()
	if !node.Running(ctx) {
		return nil
	}
	// A node without the agent never got as far as mounting anything. The loop devices
	// on its own files, unlike the reference driver's, outlast their last user.
	// A pod has its own copy of an NFS mount, which the kernel can close promptly only while the server lives.
	const script = `[ -x "$0" ] || exit 0
systemctl kill --signal=STOP kubelet.service
"$0" agent "$1"
"$0" agent nfs release; nfs=$?
clients=$(grep -ls kubepods /proc/[0-9]*/cgroup | sed s/cgroup/mountinfo/ | xargs -r grep -ls ' - nfs4\? ' | cut -d/ -f3)
for pid in $clients; do kill -KILL "$pid"; done
for pid in $clients; do while [ -e "/proc/$pid" ]; do sleep 0.1; done; done
"$0" agent driver release && exit $nfs`
	_, err := node.Exec(ctx, "sh", "-c", script, agentPath, devices.Release)
	return err
}

// Names lists claimcheck's clusters in the engine.
func Names(ctx context.Context) ([]string, error) {
	out, err := engine.Docker(ctx, "network", "ls", "--filter=label="+ownerLabel, "--format={{.Name}}")
	return strings.Fields(out), err
}
