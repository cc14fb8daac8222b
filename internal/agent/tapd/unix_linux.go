package tapd

import (
	"cmp"
	"net"

	"golang.org/x/sys/unix"
)

// peerOf is the process that listens at the other end.
func peerOf(conn *net.UnixConn) (pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var peer *unix.Ucred
	controlErr := raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if err := cmp.Or(controlErr, err); err != nil {
		return 0, err
	}
	return int(peer.Pid), nil
}
