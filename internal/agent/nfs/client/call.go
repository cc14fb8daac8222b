package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/buildbarn/go-xdr/pkg/protocols/nfsv4"

	"github.com/claimcheck/claimcheck/internal/agent/nfs/rpc"
)

type (
	operation = nfsv4.NfsArgop4
	results   []nfsv4.NfsResop4
)

var errSessionLost = errors.New("the session is gone")

// call runs the operations as one COMPOUND in the session, and retries for as long as the mount allows.
func (c *Client) call(ctx context.Context, who rpc.Credentials, ops ...operation) (results, error) {
	// A call that was sent outlives its caller's interest: only its reply tells what state the slot is in.
	var persistence context.Context
	var giveUp context.CancelFunc
	if c.config.GiveUpAfter > 0 {
		persistence, giveUp = context.WithTimeout(c.lifetime, c.config.GiveUpAfter)
	} else {
		persistence, giveUp = context.WithCancel(c.lifetime)
	}
	var reply results
	done := make(chan error, 1)
	go func() {
		defer giveUp()
		for pause := (backoff{}); ; {
			var err error
			reply, err = c.attempt(ctx, persistence, who, ops)
			if !isTransient(err) || ctx.Err() != nil || !pause.wait(persistence) {
				done <- err
				return
			}
		}
	}()
	select {
	case err := <-done:
		return reply, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func isTransient(err error) bool {
	return errors.Is(err, errSessionLost) || errors.Is(err, rpc.ErrNoReply) ||
		hasStatus(err, nfsv4.NFS4ERR_DELAY, nfsv4.NFS4ERR_GRACE, nfsv4.NFS4ERR_RETRY_UNCACHED_REP, nfsv4.NFS4ERR_STALE_CLIENTID)
}

func (c *Client) attempt(caller, persistence context.Context, who rpc.Credentials, ops []operation) (results, error) {
	s, err := c.currentSession(persistence)
	if err != nil {
		return nil, err
	}
	select {
	case free := <-s.idle:
		defer func() { s.idle <- free }()
		select {
		case <-s.retired:
			return nil, errSessionLost
		case <-caller.Done():
			return nil, caller.Err()
		default:
			return c.exchange(persistence, s, free, who, ops)
		}
	case <-s.retired:
		return nil, errSessionLost
	case <-caller.Done():
		return nil, caller.Err()
	case <-persistence.Done():
		return nil, persistence.Err()
	}
}

// exchange repeats a call with the same slot and sequence number until it is answered. The server
// recognises a repeat and answers from its cache, so a RENAME or REMOVE is never executed twice.
func (c *Client) exchange(ctx context.Context, s *session, on *slot, who rpc.Credentials, ops []operation) (results, error) {
	ops = append([]operation{s.sequence(on, !slices.ContainsFunc(ops, hasLargeReply))}, ops...)
	for pause := (backoff{}); ; {
		reply, err := c.send(ctx, on.conn, who, ops...)
		switch {
		case sequenceAccepted(reply), hasStatus(err, nfsv4.NFS4ERR_RETRY_UNCACHED_REP):
			on.sequence++
			return reply, err
		case errors.Is(err, rpc.ErrNotEncodable):
			return nil, err
		case hasStatus(err, nfsv4.NFS4ERR_BADSESSION, nfsv4.NFS4ERR_DEADSESSION, nfsv4.NFS4ERR_EXPIRED, nfsv4.NFS4ERR_SEQ_MISORDERED):
			c.retire(s)
			return nil, errSessionLost
		case !isTransient(err) || !pause.wait(ctx):
			// The slot's sequence number is now uncertain, and a wrong guess would get another call's reply.
			c.retire(s)
			return nil, err
		}
	}
}

// hasLargeReply picks the operations that do not fit the reply cache. They are safe to execute twice.
func hasLargeReply(op operation) bool {
	return op.GetArgop() == nfsv4.OP_READ || op.GetArgop() == nfsv4.OP_READDIR
}

func sequenceAccepted(reply results) bool {
	if len(reply) == 0 {
		return false
	}
	sequence, ok := reply[0].(*nfsv4.NfsResop4_OP_SEQUENCE)
	return ok && sequence.Opsequence.GetSrStatus() == nfsv4.NFS4_OK
}

// send makes a single try. If an operation fails, it returns the results so far along with the Status.
func (c *Client) send(ctx context.Context, conn *rpc.Conn, who rpc.Credentials, ops ...operation) (results, error) {
	reply, err := conn.Compound(ctx, who, &nfsv4.Compound4args{Minorversion: c.minor, Argarray: ops})
	if err != nil {
		return nil, err
	}
	if reply.Status != nfsv4.NFS4_OK {
		return reply.Resarray, Status(reply.Status)
	}
	return reply.Resarray, nil
}

// resultOf picks one operation's result from a call that succeeded. A COMPOUND succeeds only if all
// its operations do, so the result holds its NFS4_OK variant.
func resultOf[R nfsv4.NfsResop4](reply results, err error) (R, error) {
	var missing R
	if err != nil {
		return missing, err
	}
	for _, result := range reply {
		if wanted, ok := result.(R); ok {
			return wanted, nil
		}
	}
	return missing, fmt.Errorf("the server's reply lacks %T", missing)
}

// backoff does not pause the first time, because most failures are idle connections that were closed.
type backoff struct{ next time.Duration }

func (b *backoff) wait(ctx context.Context) bool {
	select {
	case <-ctx.Done():
	case <-time.After(b.next):
	}
	b.next = min(2*b.next+10*time.Millisecond, time.Second)
	return ctx.Err() == nil
}
