package cluster

import (
	"context"
	"errors"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

// cacheExceptions are what recent kubeadm asks of CoreDNS, and the packaged one does not know.
var cacheExceptions = regexp.MustCompile(`(?m)^ *cache \d+ \{\n( *disable .*\n)+ *\}\n`)

// suitPackagedDNS leaves the cache out, which is all that the exceptions ask for in a cluster with only its own names.
func suitPackagedDNS(ctx context.Context, client *kube.Client) error {
	api := client.CoreV1()
	config, err := api.ConfigMaps(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})
	if err != nil || !cacheExceptions.MatchString(config.Data["Corefile"]) {
		return err
	}
	config.Data["Corefile"] = cacheExceptions.ReplaceAllString(config.Data["Corefile"], "")
	if _, err := api.ConfigMaps(metav1.NamespaceSystem).Update(ctx, config, metav1.UpdateOptions{}); err != nil {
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
