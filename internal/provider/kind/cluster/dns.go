package cluster

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

// cacheExceptions are what recent kubeadm asks of CoreDNS, and the packaged one does not know.
var cacheExceptions = regexp.MustCompile(`(?m)^ *cache \d+ \{\n( *disable .*\n)+ *\}\n`)

// suitPackagedDNS fits what kubeadm has set up to the one CoreDNS that serves every version.
func (b *boot) suitPackagedDNS(ctx context.Context) error {
	if b.Images.Source != config.FromPackages || b.CustomNode {
		return nil
	}
	return inOrder(b.letDNSReadSlices, b.dropDNSCache)(ctx)
}

// letDNSReadSlices grants what kubeadm does only from 1.21. The packaged CoreDNS needs it from 1.19.
func (b *boot) letDNSReadSlices(ctx context.Context) error {
	const slicesResource = "endpointslices"
	api := b.client.RbacV1().ClusterRoles()
	role, err := api.Get(ctx, "system:coredns", metav1.GetOptions{})
	if err != nil || slices.ContainsFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, slicesResource) }) {
		return err
	}
	role.Rules = append(role.Rules, rbacv1.PolicyRule{APIGroups: []string{"discovery.k8s.io"}, Resources: []string{slicesResource}, Verbs: []string{"list", "watch"}})
	_, err = api.Update(ctx, role, metav1.UpdateOptions{})
	return err
}

// dropDNSCache does all that the exceptions ask for in a cluster with only its own names.
func (b *boot) dropDNSCache(ctx context.Context) error {
	api := b.client.CoreV1()
	settings, err := api.ConfigMaps(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})
	if err != nil || !cacheExceptions.MatchString(settings.Data["Corefile"]) {
		return err
	}
	settings.Data["Corefile"] = cacheExceptions.ReplaceAllString(settings.Data["Corefile"], "")
	if _, err := api.ConfigMaps(metav1.NamespaceSystem).Update(ctx, settings, metav1.UpdateOptions{}); err != nil {
		return err
	}
	// Or they would sit out a restart delay.
	return api.Pods(metav1.NamespaceSystem).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "k8s-app=kube-dns"})
}

func awaitDNS(ctx context.Context, client *kube.Client) error {
	return poll.Until(ctx, "DNS", func() error {
		dns, err := client.AppsV1().Deployments(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})
		if err == nil && dns.Status.ReadyReplicas == 0 {
			err = errors.New("no pod of CoreDNS is ready")
		}
		return err
	})
}

// AwaitDNS waits for what no spec needs, but a person or a driver expects.
func (c Cluster) AwaitDNS(ctx context.Context, limit time.Duration) error {
	client, err := kube.Connect(c.Kubeconfig(), "")
	if err != nil {
		return err
	}
	ctx, cancel := poll.Within(ctx, limit)
	defer cancel()
	return awaitDNS(ctx, client)
}
