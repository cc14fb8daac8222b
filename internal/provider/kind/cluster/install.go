package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
	"github.com/claimcheck/claimcheck/internal/versions"
)

func (c Cluster) install(ctx context.Context, options Options) (kube.Description, error) {
	var description kube.Description
	client, err := kube.Connect(c.Kubeconfig(), "")
	if err != nil {
		return description, err
	}
	if options.Images.Source == images.Packages && !options.CustomNode {
		if err := suitPackagedDNS(ctx, client); err != nil {
			return description, fmt.Errorf("setting up DNS: %w", err)
		}
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.installDriver(groupCtx, client, options) })
	group.Go(func() error { return c.supplyRecyclerImage(groupCtx, options.Images.Recycler.Name) })
	group.Go(func() (err error) {
		description, err = c.describe(groupCtx, client, options)
		return err
	})
	if err := group.Wait(); err != nil {
		return description, err
	}
	return description, client.SetDescription(ctx, description)
}

func (c Cluster) installDriver(ctx context.Context, client *kube.Client, options Options) error {
	// Sidecars exit if they cannot reach the API's Service, and would then sit out a restart delay.
	for _, node := range c.nodes() {
		if err := poll.Until(ctx, "kube-proxy's rules on "+string(node), func() error {
			_, err := node.Exec(ctx, "sh", "-c", "{ iptables-nft-save; iptables-legacy-save; } 2>/dev/null | grep -q 'KUBE-SEP.*:6443'")
			return err
		}); err != nil {
			return err
		}
	}
	install := c.installReference
	if options.Driver != nil {
		install = c.installUsers
	}
	if err := install(ctx, client, options); err != nil {
		return err
	}
	return poll.Until(ctx, "the nodes, and the account that the recycler runs under", func() error {
		_, err := client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		for _, name := range c.nodes() {
			if node, getErr := client.CoreV1().Nodes().Get(ctx, string(name), metav1.GetOptions{}); getErr != nil || !kube.TakesPods(*node) {
				err = errors.Join(err, getErr, fmt.Errorf("%s takes no pods yet", name))
			}
		}
		return err
	})
}

func checkPodsReady(ctx context.Context, client *kube.Client, namespace string) error {
	pods, err := client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if missing := kube.MissingImage(&pod); missing != "" {
			return poll.Hopeless{Err: errors.New(missing)}
		}
		if !kube.PodReady(&pod) && pod.Status.Phase != corev1.PodSucceeded {
			err = errors.Join(err, errors.New(kube.Summarize(&pod)))
		}
	}
	return err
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

// describe asks the cluster and its nodes, since the engine may not share this machine's kernel.
func (c Cluster) describe(ctx context.Context, client *kube.Client, options Options) (kube.Description, error) {
	set := options.Images
	description := kube.Description{Profile: options.Profile.Name, CustomNode: options.CustomNode, StockTimers: options.StockTiming,
		DriverImage: set.Driver.Name, WorkloadImage: set.Workload.Name}
	for _, node := range c.nodes() {
		description.Nodes = append(description.Nodes, string(node))
	}
	server, err := client.Discovery().ServerVersion()
	if err != nil {
		return description, err
	}
	description.Kubernetes = server.GitVersion
	if booted, err := versions.OfRelease(server.GitVersion); err != nil || booted.Minor != options.Version.Minor {
		return description, fmt.Errorf("the image for Kubernetes %s booted %s", options.Version.Minor, server.GitVersion)
	}
	environment := &description.Environment
	environment.ImageSource = string(set.Source)
	if environment.NFSClient, err = c.chooseNFSClient(ctx); err != nil {
		return description, err
	}
	if environment.Cgroup, err = c.controlPlane().Exec(ctx, "sh", "-c", "[ -e /sys/fs/cgroup/cgroup.controllers ] && echo v2 || echo v1"); err != nil {
		return description, err
	}
	if options.Driver != nil {
		return description, nil
	}
	description.FullReference, environment.Filesystem = true, cmp.Or(options.Filesystem, Filesystems[0])
	for _, sidecar := range set.Sidecars() {
		environment.Sidecars = append(environment.Sidecars, results.Sidecar{Name: sidecar.Program, Version: sidecar.Version})
	}
	environment.Encryption, err = c.controlPlane().Exec(ctx, agentPath, "agent", "driver", "encryption-backend")
	return description, err
}
