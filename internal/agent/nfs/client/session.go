package client

import (
	"context"
	"errors"

	"github.com/buildbarn/go-xdr/pkg/protocols/nfsv4"

	"github.com/claimcheck/claimcheck/internal/agent/nfs/rpc"
)

const (
	slotCount      = 8
	maxMessageSize = MaxTransfer + 4096
)

type session struct {
	id       nfsv4.Sessionid4
	clientID uint64
	idle     chan *slot
	size     uint32
	// retired is closed when the session must take no further calls.
	retired chan struct{}
}

// A slot carries one call at a time. Each has its own connection, so replies need no sorting.
type slot struct {
	id       uint32
	sequence uint32
	conn     *rpc.Conn
}

func (c *Client) newConn() *rpc.Conn {
	return &rpc.Conn{Address: c.config.Address, Timeout: c.config.Timeout}
}

func (c *Client) currentSession(ctx context.Context) (*session, error) {
	select {
	case c.establishing <- struct{}{}:
		defer func() { <-c.establishing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s := c.session.Load(); s != nil {
		return s, nil
	}
	s, err := c.establish(ctx)
	if err == nil {
		c.session.Store(s)
	}
	return s, err
}

// establish makes a session. The owner stays the same, so a server that still knows it keeps its open files.
func (c *Client) establish(ctx context.Context) (*session, error) {
	conn := c.newConn()
	defer conn.Close()

	reply, err := c.send(ctx, conn, rpc.Credentials{}, &nfsv4.NfsArgop4_OP_EXCHANGE_ID{OpexchangeId: nfsv4.ExchangeId4args{
		EiaClientowner:  c.owner,
		EiaFlags:        nfsv4.EXCHGID4_FLAG_USE_NON_PNFS,
		EiaStateProtect: &nfsv4.StateProtect4A_SP4_NONE{},
	}})
	exchanged, err := resultOf[*nfsv4.NfsResop4_OP_EXCHANGE_ID](reply, err)
	if err != nil {
		return nil, err
	}
	identity := exchanged.OpexchangeId.(*nfsv4.ExchangeId4res_NFS4_OK).EirResok4

	reply, err = c.send(ctx, conn, rpc.Credentials{}, &nfsv4.NfsArgop4_OP_CREATE_SESSION{OpcreateSession: nfsv4.CreateSession4args{
		CsaClientid: identity.EirClientid,
		CsaSequence: identity.EirSequenceid,
		CsaForeChanAttrs: nfsv4.ChannelAttrs4{
			CaMaxrequestsize:        maxMessageSize,
			CaMaxresponsesize:       maxMessageSize,
			CaMaxresponsesizeCached: 8192,
			CaMaxoperations:         64,
			CaMaxrequests:           slotCount,
		},
		// The back channel is never bound, but servers check its attributes all the same.
		CsaBackChanAttrs: nfsv4.ChannelAttrs4{CaMaxrequestsize: 4096, CaMaxresponsesize: 4096, CaMaxoperations: 2, CaMaxrequests: 1},
		CsaSecParms:      []nfsv4.CallbackSecParms4{&nfsv4.CallbackSecParms4_AUTH_NONE{}},
	}})
	created, err := resultOf[*nfsv4.NfsResop4_OP_CREATE_SESSION](reply, err)
	if err != nil {
		return nil, err
	}
	granted := created.OpcreateSession.(*nfsv4.CreateSession4res_NFS4_OK).CsrResok4

	s := &session{
		id:       granted.CsrSessionid,
		clientID: identity.EirClientid,
		idle:     make(chan *slot, slotCount),
		size:     max(1, min(slotCount, granted.CsrForeChanAttrs.CaMaxrequests)),
		retired:  make(chan struct{}),
	}
	first := &slot{sequence: 1, conn: conn}
	_, err = c.send(ctx, conn, rpc.Credentials{}, s.sequence(first, false), &nfsv4.NfsArgop4_OP_RECLAIM_COMPLETE{})
	if err != nil && !errors.Is(err, Status(nfsv4.NFS4ERR_COMPLETE_ALREADY)) {
		return nil, err
	}
	first.sequence++
	s.idle <- first
	for id := uint32(1); id < s.size; id++ {
		s.idle <- &slot{id: id, sequence: 1, conn: c.newConn()}
	}
	return s, nil
}

func (s *session) sequence(on *slot, cacheReply bool) operation {
	return &nfsv4.NfsArgop4_OP_SEQUENCE{Opsequence: nfsv4.Sequence4args{
		SaSessionid:     s.id,
		SaSequenceid:    on.sequence,
		SaSlotid:        on.id,
		SaHighestSlotid: s.size - 1,
		SaCachethis:     cacheReply,
	}}
}

// retire makes the next call establish a new session.
func (c *Client) retire(s *session) {
	if c.session.CompareAndSwap(s, nil) {
		close(s.retired)
		go s.disconnect()
	}
}

// disconnect closes each slot's connection once its call has ended.
func (s *session) disconnect() {
	for range s.size {
		(<-s.idle).conn.Close()
	}
}

// destroy ignores failures, because the server drops the same state when the lease runs out.
func (c *Client) destroy(ctx context.Context, s *session) {
	close(s.retired)
	go s.disconnect()
	conn := c.newConn()
	defer conn.Close()
	// Ganesha destroys a session only from a connection that has used it, which the binding provides.
	for _, op := range []operation{
		&nfsv4.NfsArgop4_OP_BIND_CONN_TO_SESSION{OpbindConnToSession: nfsv4.BindConnToSession4args{BctsaSessid: s.id, BctsaDir: nfsv4.CDFC4_FORE}},
		&nfsv4.NfsArgop4_OP_DESTROY_SESSION{OpdestroySession: nfsv4.DestroySession4args{DsaSessionid: s.id}},
		&nfsv4.NfsArgop4_OP_DESTROY_CLIENTID{OpdestroyClientid: nfsv4.DestroyClientid4args{DcaClientid: s.clientID}},
	} {
		_, _ = c.send(ctx, conn, rpc.Credentials{}, op)
	}
}
