package client

import (
	"context"

	"github.com/buildbarn/go-xdr/pkg/protocols/nfsv4"

	"github.com/claimcheck/claimcheck/internal/agent/nfs/rpc"
)

// Entry is a file that was found or made.
type Entry struct {
	Handle Handle
	Attributes
}

// Rights say what a user may do with a file.
type Rights struct{ Read, Write, Execute bool }

// Stat returns a file's attributes.
func (c *Client) Stat(ctx context.Context, who rpc.Credentials, file Handle) (Attributes, error) {
	return c.callForAttributes(ctx, who, putHandle(file), getFileAttributes)
}

// Usage describes the exported file system.
func (c *Client) Usage(ctx context.Context) (Usage, error) {
	attributes, err := c.callForAttributes(ctx, rpc.Credentials{}, putHandle(c.root.Handle), getUsage)
	return attributes.Usage, err
}

// Change sets attributes, and returns them as they are afterwards.
func (c *Client) Change(ctx context.Context, who rpc.Credentials, file Handle, changes Changes) (Attributes, error) {
	return c.callForAttributes(ctx, who, putHandle(file), setAttributes(nfsv4.Stateid4{}, changes), getFileAttributes)
}

// Rights asks what the user may do with a file. For a directory, Execute is the right to search it.
func (c *Client) Rights(ctx context.Context, who rpc.Credentials, file Handle) (Rights, error) {
	const execute = nfsv4.ACCESS4_EXECUTE | nfsv4.ACCESS4_LOOKUP
	result, err := resultOf[*nfsv4.NfsResop4_OP_ACCESS](c.call(ctx, who, putHandle(file),
		&nfsv4.NfsArgop4_OP_ACCESS{Opaccess: nfsv4.Access4args{Access: nfsv4.ACCESS4_READ | nfsv4.ACCESS4_MODIFY | execute}}))
	if err != nil {
		return Rights{}, err
	}
	granted := result.Opaccess.(*nfsv4.Access4res_NFS4_OK).Resok4.Access
	return Rights{Read: granted&nfsv4.ACCESS4_READ != 0, Write: granted&nfsv4.ACCESS4_MODIFY != 0, Execute: granted&execute != 0}, nil
}

// ReadLink returns the target of a symbolic link.
func (c *Client) ReadLink(ctx context.Context, who rpc.Credentials, link Handle) ([]byte, error) {
	result, err := resultOf[*nfsv4.NfsResop4_OP_READLINK](c.call(ctx, who, putHandle(link), &nfsv4.NfsArgop4_OP_READLINK{}))
	if err != nil {
		return nil, err
	}
	return result.Opreadlink.(*nfsv4.Readlink4res_NFS4_OK).Resok4.Link, nil
}

func putHandle(file Handle) operation {
	return &nfsv4.NfsArgop4_OP_PUTFH{Opputfh: nfsv4.Putfh4args{Object: file}}
}

func setAttributes(state nfsv4.Stateid4, changes Changes) operation {
	return &nfsv4.NfsArgop4_OP_SETATTR{Opsetattr: nfsv4.Setattr4args{Stateid: state, ObjAttributes: changes.encode()}}
}

func (c *Client) callForAttributes(ctx context.Context, who rpc.Credentials, ops ...operation) (Attributes, error) {
	return attributesOf(c.call(ctx, who, ops...))
}

// callForEntry describes the file at which the operations arrive.
func (c *Client) callForEntry(ctx context.Context, who rpc.Credentials, ops ...operation) (Entry, error) {
	return entryOf(c.call(ctx, who, append(ops, &nfsv4.NfsArgop4_OP_GETFH{}, getFileAttributes)...))
}

func attributesOf(reply results, err error) (Attributes, error) {
	result, err := resultOf[*nfsv4.NfsResop4_OP_GETATTR](reply, err)
	if err != nil {
		return Attributes{}, err
	}
	return decodeAttributes(result.Opgetattr.(*nfsv4.Getattr4res_NFS4_OK).Resok4.ObjAttributes)
}

func entryOf(reply results, err error) (Entry, error) {
	result, err := resultOf[*nfsv4.NfsResop4_OP_GETFH](reply, err)
	if err != nil {
		return Entry{}, err
	}
	attributes, err := attributesOf(reply, nil)
	return Entry{Handle: result.Opgetfh.(*nfsv4.Getfh4res_NFS4_OK).Resok4.Object, Attributes: attributes}, err
}
