package fusefs

import (
	"context"
	"errors"
	"hash/fnv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/claimcheck/claimcheck/internal/agent/nfs/client"
	"github.com/claimcheck/claimcheck/internal/agent/nfs/rpc"
)

const (
	blockSize     = 4096
	maxNameLength = 255
	// rootPatience bounds stat and statfs of the mount point, which then give the last known answer.
	// The kubelet and umount make these calls before they unmount, also when the server has gone.
	rootPatience = 500 * time.Millisecond
)

type export struct {
	client    *client.Client
	lastRoot  atomic.Pointer[client.Attributes]
	lastUsage atomic.Pointer[client.Usage]
}

type node struct {
	fs.Inode
	*export
	handle client.Handle
}

var _ interface {
	fs.NodeGetattrer
	fs.NodeSetattrer
	fs.NodeAccesser
	fs.NodeStatfser
	fs.NodeReadlinker
} = (*node)(nil)

func (n *node) Getattr(request context.Context, _ fs.FileHandle, out *fuse.AttrOut) syscall.Errno {
	stat := func(ctx context.Context) (client.Attributes, error) {
		return n.client.Stat(ctx, credentials(request), n.handle)
	}
	var attributes client.Attributes
	var err error
	if n.IsRoot() {
		attributes, err = freshOrLast(&n.lastRoot, stat)
	} else {
		ctx, done := interruptible(request)
		defer done()
		attributes, err = stat(ctx)
	}
	out.Attr = toAttr(attributes)
	return toErrno(err)
}

func (n *node) Statfs(_ context.Context, out *fuse.StatfsOut) syscall.Errno {
	usage, err := freshOrLast(&n.lastUsage, n.client.Usage)
	*out = fuse.StatfsOut{
		Blocks:  usage.BytesTotal / blockSize,
		Bfree:   usage.BytesFree / blockSize,
		Bavail:  usage.BytesAvailable / blockSize,
		Files:   usage.FilesTotal,
		Ffree:   usage.FilesFree,
		Bsize:   blockSize,
		Frsize:  blockSize,
		NameLen: maxNameLength,
	}
	return toErrno(err)
}

func freshOrLast[T client.Attributes | client.Usage](last *atomic.Pointer[T], fetch func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(context.Background(), rootPatience)
	defer cancel()
	fresh, err := fetch(ctx)
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, rpc.ErrNoReply) {
		return *last.Load(), nil
	}
	if err == nil {
		last.Store(&fresh)
	}
	return fresh, err
}

func (n *node) Setattr(request context.Context, open fs.FileHandle, in *fuse.SetAttrIn, out *fuse.AttrOut) syscall.Errno {
	ctx, done := interruptible(request)
	defer done()
	var attributes client.Attributes
	var err error
	changes := toChanges(in)
	if f, ok := open.(*file); ok && changes.Size != nil && f.writable {
		attributes, err = f.remote.Change(ctx, changes)
	} else {
		attributes, err = n.client.Change(ctx, credentials(request), n.handle, changes)
	}
	out.Attr = toAttr(attributes)
	return toErrno(err)
}

func (n *node) Access(request context.Context, mask uint32) syscall.Errno {
	ctx, done := interruptible(request)
	defer done()
	may, err := n.client.Rights(ctx, credentials(request), n.handle)
	if err == nil && (mask&unix.R_OK != 0 && !may.Read || mask&unix.W_OK != 0 && !may.Write || mask&unix.X_OK != 0 && !may.Execute) {
		return syscall.EACCES
	}
	return toErrno(err)
}

func (n *node) Readlink(request context.Context) ([]byte, syscall.Errno) {
	ctx, done := interruptible(request)
	defer done()
	target, err := n.client.ReadLink(ctx, credentials(request), n.handle)
	return target, toErrno(err)
}

// adopt turns the outcome of a call that finds or makes a file into FUSE's answer.
func (n *node) adopt(request context.Context, entry client.Entry, err error, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	if err != nil {
		return nil, toErrno(err)
	}
	out.Attr = toAttr(entry.Attributes)
	// Servers reuse file IDs but not handles, so the handle tells a new file from a deleted one.
	generation := fnv.New64a()
	generation.Write(entry.Handle)
	identity := fs.StableAttr{Mode: entry.Mode & syscall.S_IFMT, Ino: entry.FileID, Gen: generation.Sum64()}
	return n.NewInode(request, &node{export: n.export, handle: entry.Handle}, identity), 0
}

func toAttr(a client.Attributes) fuse.Attr {
	attr := fuse.Attr{
		Ino:     a.FileID,
		Mode:    a.Mode,
		Size:    a.Size,
		Blocks:  a.SpaceUsed / 512,
		Blksize: blockSize,
		Nlink:   a.Links,
		Owner:   fuse.Owner{Uid: a.UID, Gid: a.GID},
	}
	attr.SetTimes(&a.Accessed, &a.Modified, &a.Changed)
	return attr
}

func toChanges(in *fuse.SetAttrIn) client.Changes {
	var changes client.Changes
	if size, ok := in.GetSize(); ok {
		changes.Size = &size
	}
	if permissions, ok := in.GetMode(); ok {
		changes.Permissions = &permissions
	}
	if uid, ok := in.GetUID(); ok {
		changes.UID = &uid
	}
	if gid, ok := in.GetGID(); ok {
		changes.GID = &gid
	}
	if at, ok := in.GetATime(); ok {
		changes.Accessed = toTimestamp(at, in.Valid&fuse.FATTR_ATIME_NOW != 0)
	}
	if at, ok := in.GetMTime(); ok {
		changes.Modified = toTimestamp(at, in.Valid&fuse.FATTR_MTIME_NOW != 0)
	}
	return changes
}

func toTimestamp(at time.Time, isNow bool) *client.Timestamp {
	if isNow {
		return &client.Timestamp{}
	}
	return &client.Timestamp{At: at}
}
