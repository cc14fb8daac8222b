package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/results"
)

const (
	descriptionName = "claimcheck"
	descriptionKey  = "cluster.json"
)

// Description is what specs need to know about a cluster that claimcheck made.
// It lives in the cluster, so a kubeconfig is all that they have to be given.
type Description struct {
	// Kubernetes is the API server's exact version.
	Kubernetes    string              `json:"kubernetes"`
	Profile       string              `json:"profile"`
	DriverImage   string              `json:"driverImage"`
	WorkloadImage string              `json:"workloadImage"`
	Environment   results.Environment `json:"environment"`
	// Nodes names the nodes, and equally their containers.
	Nodes []string `json:"nodes"`
}

// SetDescription stores the description in the cluster.
func (c *Client) SetDescription(ctx context.Context, description Description) error {
	text, err := json.Marshal(description)
	if err != nil {
		return err
	}
	_, err = c.CoreV1().ConfigMaps(driver.Namespace).Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: descriptionName},
		Data:       map[string]string{descriptionKey: string(text)},
	}, metav1.CreateOptions{})
	return err
}

// Description reads what SetDescription stored.
func (c *Client) Description(ctx context.Context) (Description, error) {
	var description Description
	stored, err := c.CoreV1().ConfigMaps(driver.Namespace).Get(ctx, descriptionName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return description, errors.New("the specs need a cluster from `claimcheck cluster up`, and this is another one")
	} else if err != nil {
		return description, fmt.Errorf("cannot read from the cluster; check that it is up, and that the kubeconfig is its own: %w", err)
	}
	err = json.Unmarshal([]byte(stored.Data[descriptionKey]), &description)
	return description, err
}
