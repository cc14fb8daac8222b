package fusefs

import (
	"context"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

var _ interface {
	fs.NodeLookuper
	fs.NodeOpendirHandler
	fs.NodeMkdirer
	fs.NodeSymlinker
	fs.NodeLinker
	fs.NodeUnlinker
	fs.NodeRmdirer
	fs.NodeRenamer
} = (*node)(nil)

func (n *node) Lookup(request context.Context, name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	ctx, done := interruptible(request)
	defer done()
	entry, err := n.client.Lookup(ctx, credentials(request), n.handle, name)
	return n.adopt(request, entry, err, out)
}

func (n *node) Mkdir(request context.Context, name string, mode uint32, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	ctx, done := interruptible(request)
	defer done()
	entry, err := n.client.Mkdir(ctx, credentials(request), n.handle, name, mode)
	return n.adopt(request, entry, err, out)
}

func (n *node) Symlink(request context.Context, target, name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	ctx, done := interruptible(request)
	defer done()
	entry, err := n.client.Symlink(ctx, credentials(request), n.handle, name, target)
	return n.adopt(request, entry, err, out)
}

func (n *node) Link(request context.Context, target fs.InodeEmbedder, name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	ctx, done := interruptible(request)
	defer done()
	entry, err := n.client.Link(ctx, credentials(request), target.(*node).handle, n.handle, name)
	return n.adopt(request, entry, err, out)
}

func (n *node) Unlink(request context.Context, name string) syscall.Errno {
	ctx, done := interruptible(request)
	defer done()
	return toErrno(n.client.Remove(ctx, credentials(request), n.handle, name))
}

func (n *node) Rmdir(request context.Context, name string) syscall.Errno {
	return n.Unlink(request, name)
}

func (n *node) Rename(request context.Context, name string, newParent fs.InodeEmbedder, newName string, flags uint32) syscall.Errno {
	if flags != 0 {
		return syscall.EINVAL // NFS can neither exchange names nor refuse to replace one.
	}
	ctx, done := interruptible(request)
	defer done()
	return toErrno(n.client.Rename(ctx, credentials(request), n.handle, name, newParent.(*node).handle, newName))
}

func (n *node) OpendirHandle(context.Context, uint32) (fs.FileHandle, uint32, syscall.Errno) {
	return &listing{dir: n}, 0, 0
}

// listing is an open directory. It serves a snapshot, so its offsets hold while entries are deleted.
type listing struct {
	dir      *node
	snapshot []fuse.DirEntry
	position uint64
}

var _ interface {
	fs.FileReaddirenter
	fs.FileSeekdirer
	fs.FileFsyncdirer
} = (*listing)(nil)

func (l *listing) Readdirent(request context.Context) (*fuse.DirEntry, syscall.Errno) {
	if l.snapshot == nil {
		if err := l.takeSnapshot(request); err != nil {
			return nil, toErrno(err)
		}
	}
	if l.position >= uint64(len(l.snapshot)) {
		return nil, 0
	}
	entry := l.snapshot[l.position]
	l.position++
	entry.Off = l.position
	return &entry, 0
}

func (l *listing) takeSnapshot(request context.Context) error {
	ctx, done := interruptible(request)
	defer done()
	children, err := l.dir.client.List(ctx, credentials(request), l.dir.handle)
	if err != nil {
		return err
	}
	_, parent := l.dir.Parent()
	if parent == nil {
		parent = l.dir.EmbeddedInode()
	}
	l.snapshot = []fuse.DirEntry{
		{Name: ".", Mode: syscall.S_IFDIR, Ino: l.dir.StableAttr().Ino},
		{Name: "..", Mode: syscall.S_IFDIR, Ino: parent.StableAttr().Ino},
	}
	for _, child := range children {
		l.snapshot = append(l.snapshot, fuse.DirEntry{Name: child.Name, Mode: child.Mode, Ino: child.FileID})
	}
	return nil
}

func (l *listing) Seekdir(_ context.Context, offset uint64) syscall.Errno {
	if offset == 0 {
		l.snapshot = nil // rewinddir promises the directory's present contents.
	}
	l.position = offset
	return 0
}

// Fsyncdir has nothing to do, because NFS changes directories synchronously.
func (l *listing) Fsyncdir(context.Context, uint32) syscall.Errno { return 0 }
