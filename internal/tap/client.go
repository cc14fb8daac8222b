package tap

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/claimcheck/claimcheck/driver"
)

// ErrSilent is about the tap itself, and says nothing of the driver.
var ErrSilent = errors.New("the tap does not answer")

// Client reaches the taps of a cluster's nodes, through the API server's node proxy. That needs no kubelet.
type Client struct {
	Key   Key
	nodes []string
	post  func(ctx context.Context, node, path string, body []byte) ([]byte, error)
}

// Connect reads the cluster's key.
func Connect(ctx context.Context, cluster kubernetes.Interface, nodes []string) (*Client, error) {
	secret, err := cluster.CoreV1().Secrets(driver.Namespace).Get(ctx, KeySecret, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading the tap's key: %w", err)
	}
	key := string(secret.Data[KeyField])
	return &Client{Key: Key(key), nodes: nodes, post: func(ctx context.Context, node, path string, body []byte) ([]byte, error) {
		return cluster.CoreV1().RESTClient().Post().SetHeader(KeyHeader, key).SetHeader("Content-Type", "application/json").
			Resource("nodes").Name(fmt.Sprintf("http:%s:%d", node, Port)).SubResource("proxy").Suffix(path).Body(body).DoRaw(ctx)
	}}, nil
}

func ask[Reply, Request any](ctx context.Context, c *Client, node, path string, request Request) (reply Reply, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	raw, err := c.post(ctx, node, path, body)
	if err == nil {
		err = json.Unmarshal(raw, &reply)
	}
	if err != nil {
		return reply, fmt.Errorf("%w on %s: %w: %.2000s", ErrSilent, node, err, raw)
	}
	return reply, nil
}

// askAll returns what the other nodes have said even if one does not answer.
func askAll[Reply, Request any](ctx context.Context, c *Client, path string, request Request) ([]Reply, error) {
	replies, errs := make([]Reply, len(c.nodes)), make([]error, len(c.nodes))
	var group sync.WaitGroup
	for i, node := range c.nodes {
		group.Go(func() { replies[i], errs[i] = ask[Reply](ctx, c, node, path, request) })
	}
	group.Wait()
	return replies, errors.Join(errs...)
}

// Sockets lists those that the tap sits on, with what each driver says of itself just now.
func (c *Client) Sockets(ctx context.Context) ([]Socket, error) {
	sockets, err := askAll[[]Socket](ctx, c, SocketsPath, struct{}{})
	return slices.Concat(sockets...), err
}

// Calls returns those of all nodes, in the order in which they began. With an error, some may be missing.
func (c *Client) Calls(ctx context.Context, query Query) (calls []Call, err error) {
	pages, err := askAll[Page](ctx, c, CallsPath, query)
	for i, page := range pages {
		if calls = append(calls, page.Calls...); page.CompleteSince.After(query.Since) {
			err = errors.Join(err, fmt.Errorf("the tap's record on %s has reached its bound, and has lost calls from that time", c.nodes[i]))
		}
	}
	slices.SortStableFunc(calls, func(a, b Call) int { return a.Began.Compare(b.Began) })
	return calls, err
}

// Related is Calls for every volume and snapshot that one of the chosen calls names.
func (c *Client) Related(ctx context.Context, query Query) ([]Call, error) {
	query.IDs = slices.Clone(query.IDs)
	for {
		calls, err := c.Calls(ctx, query)
		known := len(query.IDs)
		for _, call := range calls {
			for _, id := range []string{call.Volume, call.Snapshot} {
				if id != "" && !slices.Contains(query.IDs, id) {
					query.IDs = append(query.IDs, id)
				}
			}
		}
		if len(query.IDs) == known || ctx.Err() != nil {
			return calls, err
		}
	}
}

// Add gives every node the rule.
func (c *Client) Add(ctx context.Context, rule Rule) error {
	if err := rule.Check(); err != nil {
		return err
	}
	_, err := askAll[struct{}](ctx, c, RulePath, rule)
	return err
}

// Lift removes an owner's rules.
func (c *Client) Lift(ctx context.Context, owner string) error {
	_, err := askAll[struct{}](ctx, c, LiftPath, owner)
	return err
}

// Sanity runs csi-sanity on a node, and returns once it has ended.
func (c *Client) Sanity(ctx context.Context, node string, run Sanity) ([]SanityCase, error) {
	return ask[[]SanityCase](ctx, c, node, SanityPath, run)
}

// Dial returns a connection for CSI's clients. Its calls are recorded like any others. It has no streams.
func (c *Client) Dial(socket Socket) grpc.ClientConnInterface { return connection{c, socket} }

type connection struct {
	client *Client
	socket Socket
}

func (c connection) Invoke(ctx context.Context, method string, request, reply any, _ ...grpc.CallOption) error {
	encoded, err := proto.Marshal(request.(proto.Message))
	if err != nil {
		return err
	}
	answer, err := ask[Answer](ctx, c.client, c.socket.Node, AskPath, Question{Socket: c.socket.Path, FullMethod: method, Request: encoded})
	if err != nil {
		return err
	} else if code := codes.Code(answer.Code); code != codes.OK {
		return status.Error(code, answer.Message)
	}
	return proto.Unmarshal(answer.Reply, reply.(proto.Message))
}

func (connection) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, errors.ErrUnsupported
}
