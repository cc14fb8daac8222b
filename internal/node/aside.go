package node

import (
	"context"

	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

// SetAside moves files or sockets out of the folder in which the kubelet looks for them, until PutBack.
// The kubelet notices only a socket that is removed, hence the link. A timer on the node puts them back even if claimcheck is killed.
func (n Node) SetAside(ctx context.Context, folder, pattern string) error {
	_, err := n.Shell(ctx, `mkdir -p "$1.aside"; systemd-run --quiet --collect --unit=claimcheck-aside --on-active=5min find "$1.aside" -mindepth 1 -exec mv -t "$1" {} +
cd "$1"; ln -t "$1.aside" $2; rm $2`, folder, pattern)
	return err
}

// PutBack can be repeated.
func (n Node) PutBack(ctx context.Context, folder string) error {
	_, err := n.Shell(ctx, `[ ! -d "$1.aside" ] || find "$1.aside" -mindepth 1 -exec mv --no-clobber -t "$1" {} +
rm -rf "$1.aside"; systemctl stop claimcheck-aside.timer 2>/dev/null || true`, folder)
	return err
}

const staticPods = "/etc/kubernetes/manifests"

// StopControllerManager is for the control plane. It returns once the process has ended.
func (n Node) StopControllerManager(ctx context.Context) error {
	if err := n.SetAside(ctx, staticPods, "kube-controller-manager.yaml"); err != nil {
		return err
	}
	return poll.Until(ctx, "the controller manager to stop", func() error {
		_, err := n.Shell(ctx, `if pgrep --exact kube-controller; then exit 1; fi`)
		return err
	})
}

// StartControllerManager can be repeated.
func (n Node) StartControllerManager(ctx context.Context) error {
	if err := n.PutBack(ctx, staticPods); err != nil {
		return err
	}
	return poll.Until(ctx, "the controller manager to start", func() error {
		_, err := n.Shell(ctx, `pgrep --exact kube-controller`)
		return err
	})
}
