// Package kube connects to a cluster, and keeps the description that claimcheck leaves in the ones it makes.
package kube

import (
	"errors"
	"fmt"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/e2e-framework/klient/k8s/resources"
)

// Client reaches one cluster.
type Client struct {
	kubernetes.Interface
	// Resources handles objects of any kind.
	Resources *resources.Resources
}

// Connect reads exactly the given kubeconfig. It never falls back to the user's own.
func Connect(kubeconfig string) (*Client, error) {
	if kubeconfig == "" {
		return nil, errors.New("no kubeconfig was given")
	}
	loaded, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}).Load()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	// The direct form, since the deferred one turns to the in-cluster account when a file is empty.
	config, err := clientcmd.NewDefaultClientConfig(*loaded, &clientcmd.ConfigOverrides{}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("the kubeconfig %s names no cluster", kubeconfig)
	} else if err != nil {
		return nil, fmt.Errorf("the kubeconfig %s: %w", kubeconfig, err)
	}
	config.QPS, config.Burst = 100, 200
	// Specs use deprecated fields on purpose, such as the Recycle policy.
	config.WarningHandler = rest.NoWarnings{}
	client := &Client{}
	if client.Interface, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	client.Resources, err = resources.New(config)
	return client, err
}
