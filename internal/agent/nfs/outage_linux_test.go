package nfs

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/claimcheck/claimcheck/internal/agent/nfs/rpc"
)

func TestLostRepliesAreReplayedNotRepeated(t *testing.T) {
	s := startServer(t)
	proxy := startLossyProxy(t, s.port)
	dir := s.mount(t, fmt.Sprintf("hard,port=%d", proxy.port))
	shell(t, dir, nil, "for i in $(seq 16); do ls; done", "") // connects every slot
	proxy.losing.Store(true)
	// Executed a second time, each of these would fail.
	shell(t, dir, nil, `mkdir d; set -C; echo data >d/f; mv d/f g; ln -s g l; rmdir d; rm l`, "")
	shell(t, s.dir, nil, `ls; cat g`, "g data")
	if proxy.lost.Load() == 0 {
		t.Error("no reply was lost")
	}
}

func TestHardMountOutlastsARestart(t *testing.T) {
	s := startServer(t)
	dir := s.mount(t, "hard,timeo=1,retrans=0")
	// Another process holds the file, since each child of this one would flush it on starting.
	writer := exec.Command("dd", "bs=512", "conv=fsync", "of="+dir+"/f")
	input, err := writer.StdinPipe()
	must(t, err)
	must(t, writer.Start())
	_, err = fmt.Fprint(input, "before ")
	must(t, err)
	eventually(t, "the first write has arrived", func() bool {
		content, _ := os.ReadFile(s.dir + "/f")
		return len(content) > 0
	})
	time.Sleep(100 * time.Millisecond) // for its reply

	s.stop(t)
	must(t, os.Truncate(s.dir+"/f", 0)) // A crash may lose what was not committed.
	written := make(chan error, 1)
	go func() {
		_, err := fmt.Fprint(input, "after")
		written <- errors.Join(err, input.Close(), writer.Wait())
	}()
	select {
	case err := <-written:
		t.Fatalf("the write did not wait for the server: %v", err)
	case <-time.After(500 * time.Millisecond):
	}
	s.start(t)
	must(t, <-written)
	shell(t, s.dir, nil, "cat f", "before after")
}

func TestSoftMountFailsAndRecovers(t *testing.T) {
	s := startServer(t)
	dir := s.mount(t, "soft,timeo=10,retrans=0")
	s.stop(t)
	if err := os.Mkdir(dir+"/d", 0o755); !errors.Is(err, syscall.EIO) {
		t.Errorf("without a server, got %v", err)
	}
	s.start(t)
	must(t, os.Mkdir(dir+"/d", 0o755))
}

func TestWaitingCallsCanBeEnded(t *testing.T) {
	s := startServer(t)
	dir := s.mount(t, "hard")
	s.stop(t)
	shell(t, "/", nil, fmt.Sprintf("timeout 0.2 cat %s/f 2>/dev/null || echo $?", dir), "124")

	reader := exec.Command("cat", dir+"/f")
	must(t, reader.Start())
	time.Sleep(200 * time.Millisecond)
	must(t, release(dir))
	if reader.Wait() == nil {
		t.Error("the read succeeded")
	}
	wantUnmounted(t, dir)
}

// lossyProxy lets the server execute every call, but while losing it drops the connection in
// place of the first reply to each. Reads never get past it, as their replies are not cached.
type lossyProxy struct {
	port   int
	losing atomic.Bool
	lost   atomic.Int32
}

func startLossyProxy(t *testing.T, serverPort int) *lossyProxy {
	listener := listen(t)
	t.Cleanup(func() { must(t, listener.Close()) })
	proxy := &lossyProxy{port: portOf(listener)}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go proxy.relay(client, serverPort)
		}
	}()
	return proxy
}

func (p *lossyProxy) relay(client net.Conn, serverPort int) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", serverPort))
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	// A connection's first call gets through, since that is the repeat.
	for first := true; ; first = false {
		call, err := rpc.ReadRecord(client)
		if err != nil || rpc.WriteRecord(server, call) != nil {
			return
		}
		reply, err := rpc.ReadRecord(server)
		if !first && p.losing.Load() {
			p.lost.Add(1)
			return
		}
		if err != nil || rpc.WriteRecord(client, reply) != nil {
			return
		}
	}
}
