package fusefs

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/claimcheck/claimcheck/internal/agent/nfs/client"
	"github.com/claimcheck/claimcheck/internal/agent/nfs/rpc"
)

// interruptDelay keeps harmless signals from failing calls to a healthy server. FUSE reports every
// signal, and a program that repeated an interrupted mkdir would find that it had already happened.
const interruptDelay = time.Second

// interruptible returns a context that ends once the request is both interrupted and overdue.
func interruptible(request context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.Background())
	interrupted := request.Done()
	overdue := time.AfterFunc(interruptDelay, func() {
		select {
		case <-interrupted:
			cancel()
		case <-ctx.Done():
		}
	})
	return ctx, func() {
		overdue.Stop()
		cancel()
	}
}

// credentials identify the process behind a request. FUSE does not pass on supplementary groups,
// which is how pods get access to shared volumes, so they come from /proc.
func credentials(request context.Context) rpc.Credentials {
	caller, _ := fuse.FromContext(request)
	who := rpc.Credentials{UID: caller.Uid, GID: caller.Gid}
	if who.UID == 0 {
		return who
	}
	groups, _ := processStatus(caller.Pid, "Groups")
	for group := range strings.FieldsSeq(groups) {
		if id, err := strconv.ParseUint(group, 10, 32); err == nil {
			who.Groups = append(who.Groups, uint32(id))
		}
	}
	return who
}

// isExiting recognises a process that closes its files as it dies: it has already given up its memory.
func isExiting(request context.Context) bool {
	caller, _ := fuse.FromContext(request)
	_, hasMemory := processStatus(caller.Pid, "VmSize")
	return caller.Pid != 0 && !hasMemory
}

func processStatus(pid uint32, field string) (value string, found bool) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // A process that has gone has no fields.
	_, rest, found := strings.Cut(string(status), "\n"+field+":")
	value, _, _ = strings.Cut(rest, "\n")
	return value, found
}

func toErrno(err error) syscall.Errno {
	if status, ok := errors.AsType[client.Status](err); ok {
		if errno, _ := errors.AsType[syscall.Errno](status); errno != syscall.EIO {
			return errno
		}
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		return syscall.EINTR
	case errors.Is(err, rpc.ErrNotEncodable):
		return syscall.EILSEQ
	}
	log.Printf("returning an I/O error: %v", err)
	return syscall.EIO
}
