package fusefs

import (
	"fmt"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/claimcheck/claimcheck/internal/agent/nfs/client"
	"github.com/claimcheck/claimcheck/internal/agent/nfs/mountopt"
)

var kernelFlags = map[mountopt.Flag]uintptr{
	mountopt.ReadOnly:    unix.MS_RDONLY,
	mountopt.NoSUID:      unix.MS_NOSUID,
	mountopt.NoDev:       unix.MS_NODEV,
	mountopt.NoExec:      unix.MS_NOEXEC,
	mountopt.Sync:        unix.MS_SYNCHRONOUS,
	mountopt.DirSync:     unix.MS_DIRSYNC,
	mountopt.NoAtime:     unix.MS_NOATIME,
	mountopt.NoDirAtime:  unix.MS_NODIRATIME,
	mountopt.StrictAtime: unix.MS_STRICTATIME,
}

// Mount mounts the client's export at dir. The server's Wait returns when the mount has gone.
func Mount(nfs *client.Client, source mountopt.Source, dir string, options mountopt.Options) (*fuse.Server, error) {
	// MS_SILENT keeps the flags from being zero, for which go-fuse would choose nosuid and nodev.
	flags := uintptr(unix.MS_SILENT)
	for flag, bit := range kernelFlags {
		if options.Flags&flag != 0 {
			flags |= bit
		}
	}
	var uncached time.Duration
	export := &export{client: nfs}
	root := nfs.Root()
	export.lastRoot.Store(&root.Attributes)
	export.lastUsage.Store(&client.Usage{})
	server, err := fs.Mount(dir, &node{export: export, handle: root.Handle}, &fs.Options{
		EntryTimeout:    &uncached,
		AttrTimeout:     &uncached,
		NullPermissions: true,
		RootStableAttr:  &fs.StableAttr{Ino: root.FileID},
		MountOptions: fuse.MountOptions{
			Name:               mountopt.FUSESubtype,
			FsName:             mountopt.DescribeMount(source, options, nfs.MinorVersion()),
			AllowOther:         true,
			DirectMountStrict:  true,
			DirectMountFlags:   flags,
			MaxWrite:           options.TransferSize,
			DisableXAttrs:      true,
			DisableReadDirPlus: true, // Its lookups would be thrown away, as nothing is cached.
			DisableSplice:      true,
		},
	})
	if err != nil {
		return nil, fmt.Errorf("mounting through FUSE: %w", err)
	}
	return server, nil
}
