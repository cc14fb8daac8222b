package node

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/claimcheck/claimcheck/internal/sys/engine"
)

// KubeletDir is where a kubelet keeps its pods and plugins.
const KubeletDir = "/var/lib/kubelet"

// InReach reports whether the node is a container in this machine's engine, as all that follows here needs.
func (n Node) InReach(ctx context.Context) bool { return engine.Container(n.Name).Running(ctx) }

// Shell runs a fixed script as root. What varies goes in as arguments, and so stays text.
func (n Node) Shell(ctx context.Context, script string, arguments ...string) (string, error) {
	return engine.Container(n.Name).Exec(ctx, append([]string{"sh", "-euc", script, "sh"}, arguments...)...)
}

func (n Node) linesWith(script, part string) func(context.Context) ([]string, error) {
	return func(ctx context.Context) ([]string, error) {
		printed, err := n.Shell(ctx, script)
		return slices.DeleteFunc(strings.Split(printed, "\n"), func(line string) bool { return !strings.Contains(line, part) }), err
	}
}

// MountTable reads what is mounted on the node.
func (n Node) MountTable(ctx context.Context) (Mounts, error) {
	printed, err := n.Shell(ctx, ListMounts)
	if err != nil {
		return nil, err
	}
	return ParseMounts(printed)
}

// Mounts reads the node's mount points that have part in their path.
func (n Node) Mounts(part string) func(context.Context) ([]string, error) {
	return func(ctx context.Context) (points []string, err error) {
		mounts, err := n.MountTable(ctx)
		for _, mount := range mounts {
			if strings.Contains(mount.Point, part) {
				points = append(points, mount.Point)
			}
		}
		return points, err
	}
}

// Loops reads the backing files of loop devices that have part in their path. A device may go while it is listed.
func (n Node) Loops(part string) func(context.Context) ([]string, error) {
	return n.linesWith(`cat /sys/block/loop*/loop/backing_file 2>/dev/null || true`, part)
}

// DeviceEntries reads the kubelet's links and device files for block volumes that have part in their path.
func (n Node) DeviceEntries(part string) func(context.Context) ([]string, error) {
	const dirs = KubeletDir + "/pods/*/volumeDevices " + KubeletDir + "/plugins/*/volumeDevices " + KubeletDir + "/plugins/*/csi/volumeDevices"
	return n.linesWith(`find `+dirs+` ! -type d ! -name vol_data.json 2>/dev/null || true`, part)
}

// KubeletLog reads the end of the kubelet's log.
func (n Node) KubeletLog(lines int) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		return n.Shell(ctx, `journalctl --no-pager --output=cat --unit=kubelet --lines="$1"`, strconv.Itoa(lines))
	}
}

// StopKubelet sets a timer on the node first, which starts the kubelet again even if claimcheck is killed.
func (n Node) StopKubelet(ctx context.Context) error {
	_, err := n.Shell(ctx, `systemd-run --quiet --collect --unit=claimcheck-kubelet --on-active=5min systemctl start kubelet; systemctl stop kubelet
if pgrep --exact kubelet; then echo "the kubelet has not stopped" >&2; exit 1; fi`)
	return err
}

// StartKubelet can be repeated.
func (n Node) StartKubelet(ctx context.Context) error {
	_, err := n.Shell(ctx, `systemctl start kubelet; systemctl stop claimcheck-kubelet.timer 2>/dev/null || true`)
	return err
}

var sealRefusal = regexp.MustCompile(`(?m)^\[(\d+):\d+\] -A CLAIMCHECK-REFUSE -j `)

// ErrUnsealed is for a node that was booted with --open-network.
var ErrUnsealed = errors.New("the node has no seal")

// Refused counts the packets of the node's own programs that the seal has kept in. Those of pods are left out.
func (n Node) Refused(ctx context.Context) (packets int, err error) {
	rules, err := n.Shell(ctx, `for kind in legacy nft; do "iptables-$kind-save" --counters 2>/dev/null || true; done`)
	counters := sealRefusal.FindAllStringSubmatch(rules, -1)
	if err == nil && len(counters) == 0 {
		return 0, ErrUnsealed
	}
	for _, counter := range counters {
		count, _ := strconv.Atoi(counter[1])
		packets += count
	}
	return packets, err
}
