package cluster

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/install"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// awaitProxies comes first, since sidecars exit if they cannot reach the API's Service, and would then sit out a restart delay.
func (b *boot) awaitProxies(ctx context.Context) error {
	return b.onEachNode(ctx, func(ctx context.Context, node engine.Container) error {
		return poll.Until(ctx, "kube-proxy's rules on "+string(node), func() error {
			_, err := node.Exec(ctx, "sh", "-c", "{ iptables-nft-save; iptables-legacy-save; } 2>/dev/null | grep -q 'KUBE-SEP.*:6443'")
			return err
		})
	})
}

func (b *boot) installDriver(ctx context.Context) error {
	if b.Driver == nil {
		return b.installReference(ctx)
	}
	if err := b.site().Install(ctx, b.Steps); err != nil {
		return err
	}
	return awaitDNS(ctx, b.client)
}

func (b *boot) awaitNodes(ctx context.Context) error {
	api := b.client.CoreV1()
	return poll.Until(ctx, "the nodes, and the account that the recycler runs under", func() error {
		_, err := api.ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		for _, name := range b.nodes() {
			if node, getErr := api.Nodes().Get(ctx, string(name), metav1.GetOptions{}); getErr != nil || !kube.TakesPods(*node) {
				err = errors.Join(err, getErr, fmt.Errorf("%s takes no pods yet", name))
			}
		}
		return err
	})
}

func (b *boot) site() install.Site {
	return install.Site{Client: b.client, ControllerImage: b.Images.SnapshotController.Name, ControlPlane: string(b.controlPlane()), Open: b.Open, Stretch: b.limit,
		ChecksFields:      b.Version.Has(versions.FieldValidation),
		ScriptEnvironment: []string{"KUBECONFIG=" + b.Kubeconfig(), "KIND_CLUSTER_NAME=" + b.Name, "KUBERNETES_MINOR=" + b.Version.Minor}}
}
