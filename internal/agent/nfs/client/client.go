// Package client speaks NFSv4.1 (RFC 8881), and the same operations under minor version 2.
//
// Its limits: TCP from an unprivileged port, AUTH_SYS and numeric owners only. Names must be UTF-8.
// There are no locks, delegations, callbacks, ACLs, extended attributes or device files. A file that
// is removed while open is not renamed out of the way, so it may go stale. After the server has
// lost its state, files are opened anew rather than reclaimed.
package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/buildbarn/go-xdr/pkg/protocols/nfsv4"

	"github.com/claimcheck/claimcheck/internal/agent/nfs/rpc"
)

// MaxTransfer is the most that one Read or Write may carry.
const MaxTransfer = 1 << 20

// Config says which export to use, and how.
type Config struct {
	Address string // host:port
	Path    string
	// MinorVersions are offered in this order, until the server accepts one.
	MinorVersions []uint32
	// Timeout is how long to wait for a reply before sending the call again on a new connection.
	Timeout time.Duration
	// GiveUpAfter bounds a call with all its retries. Zero retries for ever, as a hard mount does.
	GiveUpAfter time.Duration
}

// Handle names a file on the server.
type Handle []byte

// Client is one NFS client identity, attached to one export. It is safe for concurrent use.
//
// A call whose context ends returns at once, but if it was sent it may still take effect.
type Client struct {
	config Config
	minor  uint32
	owner  nfsv4.ClientOwner4
	root   Entry

	lifetime context.Context
	end      context.CancelFunc

	session atomic.Pointer[session]
	// establishing is a lock that can be waited for under a context.
	establishing chan struct{}
	openOwners   atomic.Uint64
}

// Dial negotiates a version, makes a session and finds the export. An error that matches
// rpc.ErrNoReply means that the server could not be reached.
func Dial(ctx context.Context, config Config) (*Client, error) {
	c := &Client{
		config:       config,
		owner:        nfsv4.ClientOwner4{CoOwnerid: []byte("claimcheck-" + rand.Text())},
		establishing: make(chan struct{}, 1),
	}
	if err := c.negotiate(ctx); err != nil {
		return nil, err
	}
	c.lifetime, c.end = context.WithCancel(context.Background())
	lease, err := c.findRoot(ctx)
	if err != nil {
		c.Close()
		return nil, fmt.Errorf("looking up %s: %w", config.Path, err)
	}
	go c.keepLease(lease)
	return c, nil
}

// MinorVersion is the negotiated minor version.
func (c *Client) MinorVersion() uint32 { return c.minor }

// Root is the exported directory, as it was when the client dialled.
func (c *Client) Root() Entry { return c.root }

// Close ends all calls and gives the server a moment to forget the client.
func (c *Client) Close() {
	c.end()
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	if s := c.session.Swap(nil); s != nil {
		c.destroy(ctx, s)
	}
}

func (c *Client) negotiate(ctx context.Context) error {
	for _, c.minor = range c.config.MinorVersions {
		_, err := c.currentSession(ctx)
		if !errors.Is(err, Status(nfsv4.NFS4ERR_MINOR_VERS_MISMATCH)) {
			return err
		}
	}
	return fmt.Errorf("the server does not support NFS version 4.%d", c.minor)
}

func (c *Client) findRoot(ctx context.Context) (lease time.Duration, err error) {
	ops := []operation{&nfsv4.NfsArgop4_OP_PUTROOTFH{}}
	for name := range strings.SplitSeq(c.config.Path, "/") {
		if name != "" {
			ops = append(ops, lookup(name))
		}
	}
	if c.root, err = c.callForEntry(ctx, rpc.Credentials{}, ops...); err != nil {
		return 0, err
	}
	if !c.root.IsDir() {
		return 0, Status(nfsv4.NFS4ERR_NOTDIR)
	}
	attributes, err := c.callForAttributes(ctx, rpc.Credentials{}, putHandle(c.root.Handle), getAttributes(nfsv4.FATTR4_LEASE_TIME))
	return attributes.lease, err
}

// keepLease sends a bare SEQUENCE now and then, or the server would drop an idle client's open files.
func (c *Client) keepLease(lease time.Duration) {
	ticker := time.NewTicker(max(lease/3, time.Second))
	defer ticker.Stop()
	for {
		select {
		case <-c.lifetime.Done():
			return
		case <-ticker.C:
			_, _ = c.call(c.lifetime, rpc.Credentials{}) // the next tick tries again
		}
	}
}
