// Package fusefs presents an NFS export as a FUSE file system, on Linux.
//
// It caches no names or attributes and writes through, so mounts see each other's changes at once.
// The server checks all permissions. Locks are local to the mount.
package fusefs
