package node

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/internal/agent/devices"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/proc"
)

// PowerOff kills all of a worker's processes at once. Its mounts and loop devices go with them, and its disk stays.
// The kernel is the host's, so what is in the page cache is not lost.
func (n Node) PowerOff(ctx context.Context) error {
	if n.Role == ControlPlane {
		return errors.New("the control plane cannot lose its power, since etcd keeps its data in memory")
	}
	holder := proc.Command(ctx, "docker", "exec", n.Name, "sh", "-c",
		`systemctl kill --signal=STOP kubelet.service; systemctl disable --no-reload --quiet kubelet; exec "$0" agent "$1" 2>&1`, AgentPath, devices.AwaitPowerCut)
	output, err := holder.StdoutPipe()
	if err == nil {
		err = holder.Start()
	}
	if err != nil {
		return err
	}
	if line, _ := bufio.NewReader(output).ReadString('\n'); strings.TrimSpace(line) != devices.ReadyLine {
		_, resumeErr := n.Shell(ctx, `systemctl kill --signal=CONT kubelet.service; systemctl enable --no-reload --quiet kubelet`)
		return errors.Join(fmt.Errorf("preparing the power cut: %s", line), holder.Wait(), resumeErr)
	}
	if _, err = engine.Docker(ctx, "kill", n.Name); err != nil {
		err = errors.Join(err, holder.Cancel())
	}
	// It has died with the node.
	_ = holder.Wait()
	return err
}

// PowerOn boots a node that is off. Its kubelet waits for Rejoin, since an old one that starts without a network may never find one.
// Both can be repeated.
func (n Node) PowerOn(ctx context.Context) error {
	container := engine.Container(n.Name)
	if _, err := engine.Docker(ctx, "start", n.Name); err != nil {
		return err
	}
	if err := AwaitStart(ctx, container); err != nil {
		return err
	}
	return MindLoopDevices(ctx, container)
}

// MindLoopDevices lets a node use the host's loop devices, and has it note which are its own. It has to follow each start of the container.
func MindLoopDevices(ctx context.Context, node engine.Container) error {
	const script = `"$0" agent "$1"; systemctl --quiet is-active "$2" || systemd-run --quiet --collect --unit="$2" "$0" agent "$2"`
	_, err := node.Exec(ctx, "sh", "-ec", script, AgentPath, devices.MakeNodes, devices.KeepFiles)
	return err
}

// Rejoin connects a node that has booted again with the others of its cluster, and starts its kubelet.
func (n Node) Rejoin(ctx context.Context, cluster List) error {
	var all []engine.Container
	for _, member := range slices.Concat(cluster.With(ControlPlane), cluster.With(Worker)) {
		all = append(all, engine.Container(member.Name))
	}
	if err := Connect(ctx, engine.Container(n.Name), all); err != nil {
		return err
	}
	_, err := n.Shell(ctx, `systemctl enable --now --no-reload --quiet kubelet`)
	return err
}
