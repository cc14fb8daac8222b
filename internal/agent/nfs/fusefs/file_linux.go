package fusefs

import (
	"context"
	"errors"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/claimcheck/claimcheck/internal/agent/nfs/client"
)

type file struct {
	remote   *client.File
	writable bool
}

var (
	_ interface {
		fs.NodeOpener
		fs.NodeCreater
	} = (*node)(nil)
	_ interface {
		fs.FileReader
		fs.FileWriter
		fs.FileFlusher
		fs.FileFsyncer
		fs.FileReleaser
	} = (*file)(nil)
)

func newFile(remote *client.File, flags uint32) *file {
	return &file{remote: remote, writable: flags&syscall.O_ACCMODE != syscall.O_RDONLY}
}

func (n *node) Open(request context.Context, flags uint32) (fs.FileHandle, uint32, syscall.Errno) {
	ctx, done := interruptible(request)
	defer done()
	remote, err := n.client.Open(ctx, credentials(request), n.handle, int(flags))
	if err != nil {
		return nil, 0, toErrno(err)
	}
	return newFile(remote, flags), 0, 0
}

func (n *node) Create(request context.Context, name string, flags, mode uint32, out *fuse.EntryOut) (*fs.Inode, fs.FileHandle, uint32, syscall.Errno) {
	ctx, done := interruptible(request)
	defer done()
	remote, entry, err := n.client.Create(ctx, credentials(request), n.handle, name, int(flags), mode)
	if errors.Is(err, syscall.EEXIST) && flags&syscall.O_EXCL == 0 {
		// Another client was faster. ESTALE makes the kernel look the name up again and open that file.
		return nil, nil, 0, syscall.ESTALE
	}
	inode, errno := n.adopt(request, entry, err, out)
	if errno != 0 {
		return nil, nil, 0, errno
	}
	return inode, newFile(remote, flags), 0, 0
}

func (f *file) Read(request context.Context, buffer []byte, offset int64) (fuse.ReadResult, syscall.Errno) {
	ctx, done := interruptible(request)
	defer done()
	count, err := f.remote.Read(ctx, buffer, uint64(offset))
	return fuse.ReadResultData(buffer[:count]), toErrno(err)
}

func (f *file) Write(request context.Context, data []byte, offset int64) (uint32, syscall.Errno) {
	ctx, done := interruptible(request)
	defer done()
	if err := f.remote.Write(ctx, data, uint64(offset)); err != nil {
		return 0, toErrno(err)
	}
	return uint32(len(data)), 0
}

func (f *file) Flush(request context.Context) syscall.Errno {
	// No signal could free a dying process from a dead server, so its commit is left to Release.
	if !f.writable || isExiting(request) {
		return 0
	}
	return f.Fsync(request, 0)
}

func (f *file) Fsync(request context.Context, _ uint32) syscall.Errno {
	ctx, done := interruptible(request)
	defer done()
	return toErrno(f.remote.Commit(ctx))
}

func (f *file) Release(request context.Context) syscall.Errno {
	ctx, done := interruptible(request)
	defer done()
	return toErrno(f.remote.Close(ctx))
}
