package cluster

import (
	"context"
	"errors"
	"regexp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

// cacheExceptions are what recent kubeadm asks of CoreDNS, and the packaged one does not know.
var cacheExceptions = regexp.MustCompile(`(?m)^ *cache \d+ \{\n( *disable .*\n)+ *\}\n`)

// suitPackagedDNS leaves the cache out, which is all that the exceptions ask for in a cluster with only its own names.
func (b *boot) suitPackagedDNS(ctx context.Context) error {
	if b.Images.Source != config.FromPackages || b.CustomNode {
		return nil
	}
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
