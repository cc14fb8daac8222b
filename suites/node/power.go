// Package node holds the specs on a node that reboots or dies, and on a part of the cluster that is away for a while.
package node

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/node"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

// mortal is the node that may lose its power.
func mortal(ctx SpecContext, t *Target) inside.Node {
	GinkgoHelper()
	worker := inside.Worker(ctx)
	if worker.Role == node.ControlPlane {
		t.Unsupported("needs the driver on the worker, since the control plane cannot be switched off; give the driver's pods a nodeSelector for it")
	}
	return worker
}

// outage is a node that has lost its power.
type outage struct {
	node inside.Node
	over bool
}

// cutPower sees to it that the node is back before the spec's clean-up. No interrupt may cancel either.
func cutPower(ctx SpecContext, of inside.Node) *outage {
	GinkgoHelper()
	By("cutting the node's power")
	o := &outage{node: of}
	DeferCleanup(func() {
		if !o.over {
			o.end(context.WithoutCancel(ctx), func() {})
		}
	})
	of.Must(of.PowerOff(context.WithoutCancel(ctx)))
	return o
}

// end boots the node, calls booted before its kubelet starts, and returns once that answers.
func (o *outage) end(ctx context.Context, booted func()) {
	GinkgoHelper()
	By("booting the node")
	ctx, cancel := poll.Within(ctx, inside.Cluster(ctx).Scale.AtLeast(config.UsualWait))
	defer cancel()
	o.node.Must(o.node.PowerOn(ctx))
	booted()
	o.node.Must(o.node.Rejoin(ctx, inside.Cluster(ctx).Nodes))
	o.over = true
	Await(ctx, inside.Kubelet(ctx, o.node.Name, "healthz")).Should(Equal("ok"))
}

func (o *outage) reboot(ctx context.Context) {
	GinkgoHelper()
	o.end(ctx, func() {})
}
