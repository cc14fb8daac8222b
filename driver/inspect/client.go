package inspect

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/claimcheck/claimcheck/driver/internal/names"
	"github.com/claimcheck/claimcheck/driver/internal/wire"
)

// Client reaches the driver's controller through the API server's service proxy. Its methods
// take a volume's handle in the form of any name that the driver runs under.
type Client struct {
	cluster kubernetes.Interface
	key     atomic.Pointer[string]
}

// NewClient returns a client for the driver that is installed in the cluster. Its user has to be
// allowed to get the Secret claimcheck-inspection in the driver's namespace.
func NewClient(cluster kubernetes.Interface) *Client {
	return &Client{cluster: cluster}
}

// Calls returns the finished calls of the controller and the nodes on a volume, oldest first. They
// outlast the volume. CreateVolume is filed under the ID that it returned.
func (c *Client) Calls(ctx context.Context, volumeID string) ([]Call, error) {
	return ask[[]Call](ctx, c, http.MethodGet, wire.Calls, volumeID, nil)
}

// Volume returns nil, and no error, only if the backend has neither state nor data for the ID.
func (c *Client) Volume(ctx context.Context, id string) (*Volume, error) {
	return ask[*Volume](ctx, c, http.MethodGet, wire.Volume, id, nil)
}

// Volumes returns every volume of the backend, ordered by ID.
func (c *Client) Volumes(ctx context.Context) ([]Volume, error) {
	return ask[[]Volume](ctx, c, http.MethodGet, wire.Volumes, "", nil)
}

// BackingContains reports whether the written parts of the backing file hold the needle, of 1 byte
// to 1 MiB. What a pod has not yet synced is not there.
func (c *Client) BackingContains(ctx context.Context, id string, needle []byte) (bool, error) {
	return ask[bool](ctx, c, http.MethodPost, wire.Contains, id, needle)
}

// HoldGrowth makes the backend lag. While a volume is held, ControllerExpandVolume succeeds but the
// backing file keeps its size. Releasing the hold applies the promised size.
func (c *Client) HoldGrowth(ctx context.Context, id string, hold bool) error {
	path := wire.Unhold
	if hold {
		path = wire.Hold
	}
	_, err := ask[struct{}](ctx, c, http.MethodPost, path, id, nil)
	return err
}

// Snapshot returns nil, and no error, only if the backend has neither state nor data for the ID.
func (c *Client) Snapshot(ctx context.Context, id string) (*Snapshot, error) {
	return ask[*Snapshot](ctx, c, http.MethodGet, wire.Snapshot, id, nil)
}

// Delay makes the next call of the method on a volume do its work and then withhold its answer for
// d. If the caller gives up first, the call is recorded as DeadlineExceeded or Canceled. The key is
// the volume's handle, or for CreateVolume the request's name.
func (c *Client) Delay(ctx context.Context, key, method string, d time.Duration) error {
	body, err := json.Marshal(wire.DelayRequest{Method: method, Duration: d})
	if err != nil {
		return err
	}
	_, err = ask[struct{}](ctx, c, http.MethodPost, wire.Delay, key, body)
	return err
}

// readKey leaves it to the driver to refuse a request if the cluster has no key.
func (c *Client) readKey(ctx context.Context) (string, error) {
	if key := c.key.Load(); key != nil {
		return *key, nil
	}
	secret, err := c.cluster.CoreV1().Secrets(names.Namespace).Get(ctx, wire.KeySecret, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("reading the key to the reference driver's record, as the role of `claimcheck rbac` may: %w", err)
	}
	key := string(secret.Data[wire.KeyField])
	c.key.Store(&key)
	return key, nil
}

func ask[T any](ctx context.Context, c *Client, method, path, id string, body []byte) (T, error) {
	var none T
	key, err := c.readKey(ctx)
	if err != nil {
		return none, err
	}
	request := c.cluster.CoreV1().RESTClient().Verb(method).SetHeader(wire.KeyHeader, key).
		Namespace(names.Namespace).Resource("services").Name(wire.Service+":"+wire.Port).
		SubResource("proxy").Suffix(path).Param(wire.VolumeParameter, id)
	if body != nil {
		request = request.SetHeader("Content-Type", "application/octet-stream").Body(body)
	}
	var reply wire.Reply[T]
	raw, err := request.DoRaw(ctx)
	if err != nil {
		return none, fmt.Errorf("asking the reference driver (%s %q): %w: %.300s", path, id, err, raw)
	}
	if err := json.Unmarshal(raw, &reply); err != nil || !reply.Answered {
		return none, fmt.Errorf("asking the reference driver (%s %q): the answer is not the driver's: %.300s", path, id, raw)
	}
	return reply.Value, nil
}
