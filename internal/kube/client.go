// Package kube connects to a cluster, and keeps the description that claimcheck leaves in the ones it makes.
package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	groupv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/clientset/versioned/typed/volumegroupsnapshot/v1"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/clientset/versioned/typed/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/e2e-framework/klient/k8s/resources"
)

// Container is the name of the one container in each of the specs' pods.
const Container = "main"

// Client reaches one cluster.
type Client struct {
	kubernetes.Interface
	// Resources handles objects of any kind.
	Resources *resources.Resources
	// Snapshots and Groups fail with NotFound in a cluster that lacks their CRDs.
	Snapshots snapshotv1.SnapshotV1Interface
	Groups    groupv1.GroupsnapshotV1Interface
	// Context is the kubeconfig's context that is in use.
	Context string
	config  *rest.Config
}

// Connect reads exactly the given kubeconfig, and never falls back to the user's own. An empty context is the file's current one.
func Connect(kubeconfig, contextName string, wrappers ...transport.WrapperFunc) (*Client, error) {
	if kubeconfig == "" {
		return nil, errors.New("no kubeconfig was given; name one with --kubeconfig")
	}
	loaded, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}).Load()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	client := &Client{Context: cmp.Or(contextName, loaded.CurrentContext)}
	if len(loaded.Contexts) == 0 {
		return nil, fmt.Errorf("the kubeconfig %s names no cluster", kubeconfig)
	} else if loaded.Contexts[client.Context] == nil {
		return nil, fmt.Errorf("the kubeconfig %s has no context %q; give --context one of: %s",
			kubeconfig, client.Context, strings.Join(slices.Sorted(maps.Keys(loaded.Contexts)), ", "))
	}
	// The direct form, since the deferred one turns to the in-cluster account when a file is empty.
	config, err := clientcmd.NewNonInteractiveClientConfig(*loaded, client.Context, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig %s: %w", kubeconfig, err)
	}
	client.config = config
	config.Wrap(transport.Wrappers(wrappers...))
	config.QPS, config.Burst = 100, 200
	// Specs use deprecated fields on purpose, such as the Recycle policy.
	config.WarningHandler = rest.NoWarnings{}
	if client.Interface, err = kubernetes.NewForConfig(config); err != nil {
		return nil, fmt.Errorf("the kubeconfig %s: %w", kubeconfig, err)
	}
	if client.Snapshots, err = snapshotv1.NewForConfig(config); err != nil {
		return nil, err
	}
	if client.Groups, err = groupv1.NewForConfig(config); err != nil {
		return nil, err
	}
	client.Resources, err = resources.New(config)
	return client, err
}

// CheckLogin says within the limit why the cluster cannot be used, if it cannot.
func (c *Client) CheckLogin(ctx context.Context, limit time.Duration) error {
	// No context can cancel a login plugin.
	answered := make(chan error, 1)
	go func() { answered <- c.Discovery().RESTClient().Get().AbsPath("/api").MaxRetries(0).Do(ctx).Error() }()
	var err error
	select {
	case err = <-answered:
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(limit):
		err = fmt.Errorf("no answer within %s", limit)
	}
	switch {
	case err == nil:
		return nil
	case apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) || strings.Contains(err.Error(), "getting credentials"):
		return UnusableError{fmt.Errorf("the cluster at %s does not accept the login of context %s, which may have expired; log in again: %w", c.config.Host, c.Context, err)}
	}
	return UnusableError{fmt.Errorf("cannot reach the cluster at %s; check that it is up, and that context %s is the right one: %w", c.config.Host, c.Context, err)}
}

// UnusableError is about a cluster that was rightly named, and cannot be used just now.
type UnusableError struct{ error }

// Release is the API server's exact version.
func (c *Client) Release(ctx context.Context) (string, error) {
	raw, err := c.Discovery().RESTClient().Get().AbsPath("/version").DoRaw(ctx)
	var info version.Info
	if err == nil {
		err = json.Unmarshal(raw, &info)
	}
	return info.GitVersion, err
}

// CheckKubelet says why a kubelet of a kind cluster that has just started cannot yet run a command in its pods.
func (c *Client) CheckKubelet(ctx context.Context, node string) error {
	var pods corev1.PodList
	if err := c.CoreV1().RESTClient().Get().Resource("nodes").Name(node).SubResource("proxy").Suffix("pods").Do(ctx).Into(&pods); err != nil {
		return err
	}
	if !slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Labels["k8s-app"] == "kube-proxy" }) {
		return errors.New("it does not know its pods yet")
	}
	// A kubelet of another version may replace it.
	if slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Labels["component"] == "kube-apiserver" && !PodReady(&pod) }) {
		return errors.New("it has not seen the API server ready yet")
	}
	return nil
}
