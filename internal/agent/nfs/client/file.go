package client

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"sync/atomic"
	"syscall"

	"github.com/buildbarn/go-xdr/pkg/protocols/nfsv4"

	"github.com/claimcheck/claimcheck/internal/agent/nfs/rpc"
)

// maxUncommitted bounds the memory that an open file holds for writing again.
const maxUncommitted = 8 << 20

// File is an open file. All its calls carry the credentials that opened it.
type File struct {
	client *Client
	who    rpc.Credentials
	handle Handle
	access uint32
	// owner is unique to this open, so that closing it leaves other opens of the file alone.
	owner []byte
	state atomic.Pointer[nfsv4.Stateid4]

	// writing is a lock on the fields below that can be waited for under a context.
	writing          chan struct{}
	uncommitted      []unstableWrite
	uncommittedBytes int
}

// unstableWrite is kept until it is committed, because a server that restarts may lose it.
type unstableWrite struct {
	offset   uint64
	data     []byte
	verifier nfsv4.Verifier4
}

// Open opens a file with the access mode in flags, which are those of open(2).
func (c *Client) Open(ctx context.Context, who rpc.Credentials, file Handle, flags int) (*File, error) {
	f := c.newFile(who, flags)
	f.handle = file
	if err := f.open(ctx); err != nil {
		return nil, err
	}
	return f, nil
}

// Create makes and opens a file. It fails if the name exists.
func (c *Client) Create(ctx context.Context, who rpc.Credentials, dir Handle, name string, flags int, permissions uint32) (*File, Entry, error) {
	f := c.newFile(who, flags)
	how := &nfsv4.Openflag4_OPEN4_CREATE{How: &nfsv4.Createhow4_GUARDED4{Createattrs: Changes{Permissions: &permissions}.encode()}}
	reply, err := c.call(ctx, who, putHandle(dir), f.openOperation(how, &nfsv4.OpenClaim4_CLAIM_NULL{File: name}),
		&nfsv4.NfsArgop4_OP_GETFH{}, getFileAttributes)
	entry, err := entryOf(reply, err)
	if err := f.adoptState(reply, err); err != nil {
		return nil, Entry{}, err
	}
	f.handle = entry.Handle
	return f, entry, nil
}

func (c *Client) newFile(who rpc.Credentials, flags int) *File {
	f := &File{
		client:  c,
		who:     who,
		access:  nfsv4.OPEN4_SHARE_ACCESS_BOTH,
		owner:   binary.BigEndian.AppendUint64(nil, c.openOwners.Add(1)),
		writing: make(chan struct{}, 1),
	}
	switch flags & syscall.O_ACCMODE {
	case syscall.O_RDONLY:
		f.access = nfsv4.OPEN4_SHARE_ACCESS_READ
	case syscall.O_WRONLY:
		f.access = nfsv4.OPEN4_SHARE_ACCESS_WRITE
	}
	return f
}

func (f *File) open(ctx context.Context) error {
	return f.adoptState(f.client.call(ctx, f.who, putHandle(f.handle),
		f.openOperation(&nfsv4.Openflag4_default{Opentype: nfsv4.OPEN4_NOCREATE}, &nfsv4.OpenClaim4_CLAIM_FH{})))
}

func (f *File) openOperation(how nfsv4.Openflag4, claim nfsv4.OpenClaim4) operation {
	return &nfsv4.NfsArgop4_OP_OPEN{Opopen: nfsv4.Open4args{
		ShareAccess: f.access | nfsv4.OPEN4_SHARE_ACCESS_WANT_NO_DELEG,
		Owner:       nfsv4.StateOwner4{Owner: f.owner}, // The session supplies the client ID.
		Openhow:     how,
		Claim:       claim,
	}}
}

func (f *File) adoptState(reply results, err error) error {
	result, err := resultOf[*nfsv4.NfsResop4_OP_OPEN](reply, err)
	if err != nil {
		return err
	}
	// A sequence number of zero stands for the state's latest version.
	f.state.Store(&nfsv4.Stateid4{Other: result.Opopen.(*nfsv4.Open4res_NFS4_OK).Resok4.Stateid.Other})
	return nil
}

// callWithState opens the file anew if the server has forgotten that it is open.
func (f *File) callWithState(ctx context.Context, op func(nfsv4.Stateid4) operation) (results, error) {
	reply, err := f.client.call(ctx, f.who, putHandle(f.handle), op(*f.state.Load()))
	if !isStateLost(err) {
		return reply, err
	}
	if err := f.open(ctx); err != nil {
		return nil, err
	}
	return f.client.call(ctx, f.who, putHandle(f.handle), op(*f.state.Load()))
}

func isStateLost(err error) bool {
	return hasStatus(err, nfsv4.NFS4ERR_BAD_STATEID, nfsv4.NFS4ERR_STALE_STATEID, nfsv4.NFS4ERR_EXPIRED, nfsv4.NFS4ERR_ADMIN_REVOKED)
}

// Read fills buffer from the offset, and falls short only at the end of the file.
func (f *File) Read(ctx context.Context, buffer []byte, offset uint64) (int, error) {
	filled := 0
	for filled < len(buffer) {
		result, err := resultOf[*nfsv4.NfsResop4_OP_READ](f.callWithState(ctx, func(state nfsv4.Stateid4) operation {
			return &nfsv4.NfsArgop4_OP_READ{Opread: nfsv4.Read4args{Stateid: state, Offset: offset + uint64(filled), Count: uint32(len(buffer) - filled)}}
		}))
		if err != nil {
			return 0, err
		}
		read := result.Opread.(*nfsv4.Read4res_NFS4_OK).Resok4
		filled += copy(buffer[filled:], read.Data)
		if read.Eof || len(read.Data) == 0 {
			break
		}
	}
	return filled, nil
}

// Write sends data to the server, where other clients see it at once. Commit makes it durable.
func (f *File) Write(ctx context.Context, data []byte, offset uint64) error {
	return f.exclusively(ctx, func() error {
		if err := f.write(ctx, bytes.Clone(data), offset); err != nil || f.uncommittedBytes < maxUncommitted {
			return err
		}
		return f.commit(ctx)
	})
}

func (f *File) write(ctx context.Context, data []byte, offset uint64) error {
	for len(data) > 0 {
		result, err := resultOf[*nfsv4.NfsResop4_OP_WRITE](f.callWithState(ctx, func(state nfsv4.Stateid4) operation {
			return &nfsv4.NfsArgop4_OP_WRITE{Opwrite: nfsv4.Write4args{Stateid: state, Offset: offset, Stable: nfsv4.UNSTABLE4, Data: data}}
		}))
		if err != nil {
			return err
		}
		written := result.Opwrite.(*nfsv4.Write4res_NFS4_OK).Resok4
		count := min(int(written.Count), len(data))
		if count == 0 {
			return io.ErrShortWrite
		}
		f.uncommitted = append(f.uncommitted, unstableWrite{offset: offset, data: data[:count], verifier: written.Writeverf})
		f.uncommittedBytes += count
		data, offset = data[count:], offset+uint64(count)
	}
	return nil
}

// Commit makes all that was written durable.
func (f *File) Commit(ctx context.Context) error {
	return f.exclusively(ctx, func() error { return f.commit(ctx) })
}

func (f *File) commit(ctx context.Context) error {
	for len(f.uncommitted) > 0 {
		result, err := resultOf[*nfsv4.NfsResop4_OP_COMMIT](f.client.call(ctx, f.who, putHandle(f.handle), &nfsv4.NfsArgop4_OP_COMMIT{}))
		if err != nil {
			return err
		}
		writes, size := f.uncommitted, f.uncommittedBytes
		f.uncommitted, f.uncommittedBytes = nil, 0
		// The verifier changes when the server restarts, so the oldest write speaks for all.
		if writes[0].verifier == result.Opcommit.(*nfsv4.Commit4res_NFS4_OK).Resok4.Writeverf {
			break
		}
		for _, w := range writes {
			if err := f.write(ctx, w.data, w.offset); err != nil {
				f.uncommitted, f.uncommittedBytes = writes, size
				return err
			}
		}
	}
	return nil
}

// Change sets attributes with the rights of this open, and returns them as they are afterwards.
func (f *File) Change(ctx context.Context, changes Changes) (Attributes, error) {
	// Writes that were sent again after a truncation would undo it.
	if err := f.Commit(ctx); err != nil {
		return Attributes{}, err
	}
	if _, err := f.callWithState(ctx, func(state nfsv4.Stateid4) operation { return setAttributes(state, changes) }); err != nil {
		return Attributes{}, err
	}
	return f.client.Stat(ctx, f.who, f.handle)
}

// Close commits and closes the file.
func (f *File) Close(ctx context.Context) error {
	commitErr := f.Commit(ctx)
	_, err := f.client.call(ctx, f.who, putHandle(f.handle), &nfsv4.NfsArgop4_OP_CLOSE{Opclose: nfsv4.Close4args{OpenStateid: *f.state.Load()}})
	if err == nil || isStateLost(err) {
		return commitErr
	}
	return err
}

func (f *File) exclusively(ctx context.Context, action func() error) error {
	select {
	case f.writing <- struct{}{}:
		defer func() { <-f.writing }()
		return action()
	case <-ctx.Done():
		return ctx.Err()
	}
}
