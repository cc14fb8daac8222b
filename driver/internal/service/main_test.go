//go:build linux

package service_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/driver/internal/luks"
	"github.com/claimcheck/claimcheck/driver/internal/server"
	"github.com/claimcheck/claimcheck/driver/internal/service"
	"github.com/claimcheck/claimcheck/driver/internal/store"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

// pluginVariable makes the test binary a plugin for the rig in the directory that it names.
const pluginVariable = "CLAIMCHECK_TEST_PLUGIN"

func TestMain(m *testing.M) {
	if dir := os.Getenv(pluginVariable); dir != "" {
		panic(servePlugin(dir))
	}
	testkit.RunWithOwnMounts(m)
}

func servePlugin(dir string) error {
	ctx := context.Background()
	s, err := store.Open(ctx, filepath.Join(dir, "store"))
	if err != nil {
		return err
	}
	node, err := service.NewNode("a", s, luks.NewUserspace(filepath.Join(dir, "crypt")))
	if err != nil {
		return err
	}
	listener, err := server.Listen(filepath.Join(dir, "plugin.sock"))
	if err != nil {
		return err
	}
	fmt.Println("listening")
	return server.Server{
		Identity: service.NewIdentity(), Controller: service.NewController(s), Node: node, NodeName: "a",
		Store: s, Log: slog.New(slog.NewTextHandler(os.Stderr, nil)),
	}.Serve(ctx, listener)
}

// startPlugin points the rig at a plugin in a process of its own. As in a container, kill takes
// the programs that the plugin is running with it.
func (r *rig) startPlugin() (kill func()) {
	self, err := os.Executable()
	r.Expect(err).NotTo(HaveOccurred())
	plugin := exec.Command(self)
	plugin.Env, plugin.Stderr = append(os.Environ(), pluginVariable+"="+r.dir), r.log
	plugin.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	output, err := plugin.StdoutPipe()
	r.Expect(err).NotTo(HaveOccurred())
	conn, err := server.Dial(r.path("plugin.sock"))
	r.Expect(err).NotTo(HaveOccurred())
	// Every descendant inherits the pipe, which so ends with the last of them. A killed mount still
	// finishes its system call, and a container is not restarted before that.
	gone, alive, err := os.Pipe()
	r.Expect(err).NotTo(HaveOccurred())
	plugin.ExtraFiles = []*os.File{alive}
	r.Expect(errors.Join(plugin.Start(), alive.Close())).To(Succeed())
	kill = sync.OnceFunc(func() {
		_ = syscall.Kill(-plugin.Process.Pid, syscall.SIGKILL)
		_ = plugin.Wait()
		_, _ = io.Copy(io.Discard, gone)
		_, _ = gone.Close(), conn.Close()
	})
	r.t.Cleanup(kill)
	r.Expect(bufio.NewReader(output).ReadString('\n')).To(Equal("listening\n"))
	r.controller, r.nodes["a"] = csi.NewControllerClient(conn), csi.NewNodeClient(conn)
	// Connecting is no part of the time that a call takes.
	r.Expect(errorOf(csi.NewIdentityClient(conn).Probe(r.ctx, &csi.ProbeRequest{}))).To(Succeed())
	return kill
}
