package rpc

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"time"

	"github.com/buildbarn/go-xdr/pkg/protocols/nfsv4"
)

var (
	// ErrNoReply marks a call that the server may or may not have executed.
	ErrNoReply = errors.New("no reply from the server")
	// ErrNotEncodable marks a call that was never sent, such as one with a name that is not UTF-8.
	ErrNotEncodable = errors.New("cannot encode the call")
)

// Conn makes one call at a time, connecting whenever it has to.
type Conn struct {
	Address string
	// Timeout bounds each call, connecting included.
	Timeout time.Duration

	socket net.Conn
}

// Compound sends one COMPOUND call, once, and waits for its reply.
func (c *Conn) Compound(ctx context.Context, who Credentials, args *nfsv4.Compound4args) (*nfsv4.Compound4res, error) {
	xid := rand.Uint32()
	call, err := encodeCall(xid, who, args)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotEncodable, err)
	}
	reply, err := c.roundTrip(ctx, call)
	if err != nil {
		c.Close()
		return nil, fmt.Errorf("%w: %w", ErrNoReply, err)
	}
	result, err := decodeReply(xid, reply)
	if err != nil {
		c.Close()
	}
	return result, err
}

func (c *Conn) roundTrip(ctx context.Context, call []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	if c.socket == nil {
		socket, err := new(net.Dialer).DialContext(ctx, "tcp", c.Address)
		if err != nil {
			return nil, err
		}
		c.socket = socket
	}
	socket := c.socket
	stop := context.AfterFunc(ctx, func() { _ = socket.SetDeadline(time.Now()) })
	defer stop()
	if err := WriteRecord(socket, call); err != nil {
		return nil, err
	}
	return ReadRecord(socket)
}

// Close drops the connection. The next call makes a new one.
func (c *Conn) Close() {
	if c.socket != nil {
		_ = c.socket.Close()
		c.socket = nil
	}
}
