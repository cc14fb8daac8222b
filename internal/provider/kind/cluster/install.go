package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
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
	return poll.Until(ctx, "the nodes, and the account that the recycler runs under", func() error {
		_, err := b.client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		for _, name := range b.nodes() {
			err = errors.Join(err, b.openToPods(ctx, string(name)))
		}
		return err
	})
}

// openToPods says why a node takes no pods yet. kind takes the control plane's taint off a lone node just as the node
// controller starts, and an old one may put it back by writing the list that it has read before: kubernetes/kubernetes#113136.
func (b *boot) openToPods(ctx context.Context, name string) error {
	api := b.client.CoreV1().Nodes()
	node, err := api.Get(ctx, name, metav1.GetOptions{})
	if err != nil || kube.TakesPods(*node) {
		return err
	}
	taints := node.Spec.Taints
	node.Spec.Taints = slices.DeleteFunc(slices.Clone(taints), func(taint corev1.Taint) bool { return strings.HasPrefix(taint.Key, "node-role.kubernetes.io/") })
	if len(node.Spec.Taints) < len(taints) {
		_, err = api.Update(ctx, node, metav1.UpdateOptions{})
	}
	var reasons []string
	for _, taint := range taints {
		reasons = append(reasons, "it has the taint "+taint.ToString())
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status != corev1.ConditionTrue {
			reasons = append(reasons, "it is not ready: "+condition.Message)
		}
	}
	return errors.Join(fmt.Errorf("%s takes no pods yet: %s", name, strings.Join(reasons, "; ")), err)
}

func (b *boot) site() install.Site {
	return install.Site{Client: b.client, ControllerImage: b.Images.SnapshotController.Name, ControlPlane: string(b.controlPlane()), Open: b.Open, Stretch: b.limit,
		ChecksFields:      b.Version.Has(versions.FieldValidation),
		ScriptEnvironment: []string{"KUBECONFIG=" + b.Kubeconfig(), "KIND_CLUSTER_NAME=" + b.Name, "KUBERNETES_MINOR=" + b.Version.Minor}}
}
