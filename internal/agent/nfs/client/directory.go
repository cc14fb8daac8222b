package client

import (
	"context"
	"errors"

	"github.com/buildbarn/go-xdr/pkg/protocols/nfsv4"

	"github.com/claimcheck/claimcheck/internal/agent/nfs/rpc"
)

const listingPageSize = 64 << 10

// Child is one name in a directory. Of its attributes, only the type and the file ID are set.
type Child struct {
	Name string
	Attributes
}

// Lookup finds a name in a directory.
func (c *Client) Lookup(ctx context.Context, who rpc.Credentials, dir Handle, name string) (Entry, error) {
	return c.callForEntry(ctx, who, putHandle(dir), lookup(name))
}

// List reads a whole directory, without "." and "..". A caller that deletes as it goes thus never
// resumes from the cookie of an entry that it has removed.
func (c *Client) List(ctx context.Context, who rpc.Credentials, dir Handle) ([]Child, error) {
	var children []Child
	next := nfsv4.Readdir4args{
		Dircount:    listingPageSize,
		Maxcount:    listingPageSize,
		AttrRequest: bitmap(nfsv4.FATTR4_TYPE, nfsv4.FATTR4_FILEID),
	}
	for {
		result, err := resultOf[*nfsv4.NfsResop4_OP_READDIR](c.call(ctx, who, putHandle(dir), &nfsv4.NfsArgop4_OP_READDIR{Opreaddir: next}))
		if next.Cookie != 0 && hasStatus(err, nfsv4.NFS4ERR_BAD_COOKIE, nfsv4.NFS4ERR_NOT_SAME) {
			// Someone else changed the directory under the listing.
			children, next.Cookie, next.Cookieverf = nil, 0, nfsv4.Verifier4{}
			continue
		}
		if err != nil {
			return nil, err
		}
		page := result.Opreaddir.(*nfsv4.Readdir4res_NFS4_OK).Resok4
		next.Cookieverf = page.Cookieverf
		for entry := page.Reply.Entries; entry != nil; entry = entry.Nextentry {
			attributes, err := decodeAttributes(entry.Attrs)
			if err != nil {
				return nil, err
			}
			children = append(children, Child{Name: entry.Name, Attributes: attributes})
			next.Cookie = entry.Cookie
		}
		if page.Reply.Eof {
			return children, nil
		}
		if page.Reply.Entries == nil {
			return nil, errors.New("the server's directory listing makes no progress")
		}
	}
}

// Mkdir makes a directory.
func (c *Client) Mkdir(ctx context.Context, who rpc.Credentials, dir Handle, name string, permissions uint32) (Entry, error) {
	return c.callForEntry(ctx, who, putHandle(dir), create(name, &nfsv4.Createtype4_NF4DIR{}, permissions))
}

// Symlink makes a symbolic link.
func (c *Client) Symlink(ctx context.Context, who rpc.Credentials, dir Handle, name, target string) (Entry, error) {
	return c.callForEntry(ctx, who, putHandle(dir), create(name, &nfsv4.Createtype4_NF4LNK{Linkdata: []byte(target)}, 0o777))
}

// Link gives a file a further name.
func (c *Client) Link(ctx context.Context, who rpc.Credentials, file, dir Handle, name string) (Entry, error) {
	return c.callForEntry(ctx, who, putHandle(file), &nfsv4.NfsArgop4_OP_SAVEFH{}, putHandle(dir),
		&nfsv4.NfsArgop4_OP_LINK{Oplink: nfsv4.Link4args{Newname: name}}, putHandle(file))
}

// Remove deletes a file or an empty directory.
func (c *Client) Remove(ctx context.Context, who rpc.Credentials, dir Handle, name string) error {
	_, err := c.call(ctx, who, putHandle(dir), &nfsv4.NfsArgop4_OP_REMOVE{Opremove: nfsv4.Remove4args{Target: name}})
	return err
}

// Rename moves a name, replacing what is at the destination.
func (c *Client) Rename(ctx context.Context, who rpc.Credentials, oldDir Handle, oldName string, newDir Handle, newName string) error {
	_, err := c.call(ctx, who, putHandle(oldDir), &nfsv4.NfsArgop4_OP_SAVEFH{}, putHandle(newDir),
		&nfsv4.NfsArgop4_OP_RENAME{Oprename: nfsv4.Rename4args{Oldname: oldName, Newname: newName}})
	return err
}

func lookup(name string) operation {
	return &nfsv4.NfsArgop4_OP_LOOKUP{Oplookup: nfsv4.Lookup4args{Objname: name}}
}

func create(name string, kind nfsv4.Createtype4, permissions uint32) operation {
	return &nfsv4.NfsArgop4_OP_CREATE{Opcreate: nfsv4.Create4args{
		Objtype:     kind,
		Objname:     name,
		Createattrs: Changes{Permissions: &permissions}.encode(),
	}}
}
