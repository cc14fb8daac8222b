package kube

import (
	"context"
	"encoding/json"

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

// NodeScratch is where specs keep their files on a node of claimcheck's, in a folder for each.
const NodeScratch = "/var/local/claimcheck"

// Description is what specs need to know about a cluster that claimcheck made.
// It lives in the cluster, so a kubeconfig is all that they have to be given.
type Description struct {
	// Kubernetes is the API server's exact version.
	Kubernetes    string              `json:"kubernetes"`
	Profile       string              `json:"profile"`
	DriverImage   string              `json:"driverImage"`
	WorkloadImage string              `json:"workloadImage"`
	Environment   results.Environment `json:"environment"`
	// CustomNode says that the node image is the user's own.
	CustomNode bool `json:"customNode,omitempty"`
	// StockTimers says that no timer was shortened.
	StockTimers bool `json:"stockTimers,omitempty"`
	// Tap says that each node runs the tap.
	Tap bool `json:"tap,omitempty"`
}

// SetDescription stores the description in the cluster.
func (c *Client) SetDescription(ctx context.Context, description Description) error {
	text, err := json.Marshal(description)
	if err != nil {
		return err
	}
	api, stored := c.CoreV1().ConfigMaps(driver.Namespace), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: descriptionName},
		Data:       map[string]string{descriptionKey: string(text)},
	}
	if _, err = api.Create(ctx, stored, metav1.CreateOptions{}); apierrors.IsAlreadyExists(err) {
		_, err = api.Update(ctx, stored, metav1.UpdateOptions{})
	}
	return err
}

// Description reads what SetDescription stored. It is nil in a cluster that claimcheck did not make.
func (c *Client) Description(ctx context.Context) (*Description, error) {
	stored, err := c.CoreV1().ConfigMaps(driver.Namespace).Get(ctx, descriptionName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var description Description
	return &description, json.Unmarshal([]byte(stored.Data[descriptionKey]), &description)
}
