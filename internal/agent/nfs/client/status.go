package client

import (
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/buildbarn/go-xdr/pkg/protocols/nfsv4"
)

// Status is an error that the server returned. It wraps the matching syscall.Errno.
type Status nfsv4.Nfsstat4

func (s Status) Error() string {
	return fmt.Sprintf("%v (%s)", s.Unwrap(), nfsv4.Nfsstat4_name[nfsv4.Nfsstat4(s)])
}

func (s Status) Unwrap() error {
	if errno, ok := errnos[nfsv4.Nfsstat4(s)]; ok {
		return errno
	}
	return syscall.EIO
}

func hasStatus(err error, candidates ...nfsv4.Nfsstat4) bool {
	status, ok := errors.AsType[Status](err)
	return ok && slices.Contains(candidates, nfsv4.Nfsstat4(status))
}

var errnos = map[nfsv4.Nfsstat4]syscall.Errno{
	nfsv4.NFS4ERR_ACCESS:       syscall.EACCES,
	nfsv4.NFS4ERR_ATTRNOTSUPP:  syscall.ENOTSUP,
	nfsv4.NFS4ERR_BADCHAR:      syscall.EINVAL,
	nfsv4.NFS4ERR_BADHANDLE:    syscall.ESTALE,
	nfsv4.NFS4ERR_BADNAME:      syscall.EINVAL,
	nfsv4.NFS4ERR_BADOWNER:     syscall.EINVAL,
	nfsv4.NFS4ERR_DQUOT:        syscall.EDQUOT,
	nfsv4.NFS4ERR_EXIST:        syscall.EEXIST,
	nfsv4.NFS4ERR_FBIG:         syscall.EFBIG,
	nfsv4.NFS4ERR_FHEXPIRED:    syscall.ESTALE,
	nfsv4.NFS4ERR_FILE_OPEN:    syscall.EBUSY,
	nfsv4.NFS4ERR_INVAL:        syscall.EINVAL,
	nfsv4.NFS4ERR_ISDIR:        syscall.EISDIR,
	nfsv4.NFS4ERR_MLINK:        syscall.EMLINK,
	nfsv4.NFS4ERR_NAMETOOLONG:  syscall.ENAMETOOLONG,
	nfsv4.NFS4ERR_NOENT:        syscall.ENOENT,
	nfsv4.NFS4ERR_NOSPC:        syscall.ENOSPC,
	nfsv4.NFS4ERR_NOTDIR:       syscall.ENOTDIR,
	nfsv4.NFS4ERR_NOTEMPTY:     syscall.ENOTEMPTY,
	nfsv4.NFS4ERR_NOTSUPP:      syscall.ENOTSUP,
	nfsv4.NFS4ERR_NXIO:         syscall.ENXIO,
	nfsv4.NFS4ERR_OPENMODE:     syscall.EACCES,
	nfsv4.NFS4ERR_PERM:         syscall.EPERM,
	nfsv4.NFS4ERR_ROFS:         syscall.EROFS,
	nfsv4.NFS4ERR_SHARE_DENIED: syscall.EACCES,
	nfsv4.NFS4ERR_STALE:        syscall.ESTALE,
	nfsv4.NFS4ERR_SYMLINK:      syscall.ELOOP,
	nfsv4.NFS4ERR_XDEV:         syscall.EXDEV,
}
