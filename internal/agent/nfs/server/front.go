package server

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/claimcheck/claimcheck/internal/agent/nfs/rpc"
)

const versionLinePrefix = "a client used NFS version "

// VersionsSeen returns, in ascending order, the versions that a server's log reports.
func VersionsSeen(log string) []string {
	var versions []string
	for line := range strings.Lines(log) {
		if _, version, ok := strings.Cut(line, versionLinePrefix); ok {
			versions = append(versions, strings.TrimSpace(version))
		}
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}

// front relays clients' connections to Ganesha, and logs each minor version when it first passes.
// Ganesha does not log the versions that it accepts, and gives its statistics only over D-Bus.
type front struct {
	backend string
	log     io.Writer

	mutex sync.Mutex
	seen  []uint32
}

func (f *front) serve(listener net.Listener) error {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go f.relay(conn)
	}
}

// relay ends both connections when either fails, and leaves it to the client to try again.
func (f *front) relay(client net.Conn) {
	defer func() { _ = client.Close() }()
	backend, err := net.Dial("tcp", f.backend)
	if err != nil {
		return
	}
	go func() {
		defer func() { _ = backend.Close() }()
		for calls := bufio.NewReader(client); ; {
			record, err := rpc.ReadRecord(calls)
			if err != nil {
				return
			}
			if minor, ok := rpc.MinorVersion(record); ok {
				f.note(minor)
			}
			if rpc.WriteRecord(backend, record) != nil {
				return
			}
		}
	}()
	_, _ = io.Copy(client, backend)
}

func (f *front) note(minor uint32) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if !slices.Contains(f.seen, minor) {
		f.seen = append(f.seen, minor)
		_, _ = fmt.Fprintf(f.log, "%s4.%d\n", versionLinePrefix, minor)
	}
}
