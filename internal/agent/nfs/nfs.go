// Package nfs gives clusters a real NFS server and, on nodes whose kernel has none, an NFS client.
//
// The server is NFS-Ganesha. The client stands in for mount.nfs: it speaks NFSv4.1 or 4.2 and mounts
// through FUSE. It is made for tests rather than speed, and caches nothing but the pages of open
// files. It has no NFSv3 or 4.0, Kerberos, delegations, ACLs, extended attributes, special files or
// locks across mounts. Names must be UTF-8, and a file that is removed while open may go stale.
// Unlike the kernel's client, it lets any signal interrupt a call that has waited for a second.
package nfs

import (
	"github.com/claimcheck/claimcheck/internal/agent/nfs/mountopt"
	"github.com/claimcheck/claimcheck/internal/agent/nfs/server"
)

const (
	// Port is where the server listens by default.
	Port = mountopt.DefaultPort
	// ExportPath is the path that clients mount.
	ExportPath = server.ExportPath
	// ReadyLine is the line that the server prints once it accepts NFS calls.
	ReadyLine = server.ReadyLine
)

// VersionsSeen returns the NFS versions that clients have used, such as ["4.1"], in ascending
// order, given the output of "serve".
func VersionsSeen(serverLog string) []string {
	return server.VersionsSeen(serverLog)
}

// MountOptions returns the options in effect on an NFS mount, given the text of /proc/mounts. They
// are spelt as the kernel spells them, such as "rw", "hard" and "vers=4.1", whichever client made
// the mount. It fails if there is no NFS mount at mountPoint.
func MountOptions(procMounts, mountPoint string) (options []string, err error) {
	return mountopt.InEffect(procMounts, mountPoint)
}

// FUSEType is the filesystem type of a mount by claimcheck's own client.
const FUSEType = "fuse." + mountopt.FUSESubtype
