package nfs

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

// skipReason is set where real servers and mounts are out of reach.
var skipReason error

// TestMain lets the test binary stand in for claimcheck. It runs the tests in namespaces of their
// own, so that not even a crash leaves a mount or a process behind, and Ganesha meets no rpcbind.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == "nfs":
		root := &cobra.Command{Use: "claimcheck"}
		root.AddCommand(Command())
		if root.Execute() != nil {
			os.Exit(1)
		}
		return
	case testkit.Isolated():
		skipReason = furnishNamespaces()
	default:
		if skipReason = checkHost(); skipReason == nil {
			skipReason = testkit.RunIsolated(&syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID, Unshareflags: unix.CLONE_NEWNS | unix.CLONE_NEWNET})
		}
	}
	m.Run()
}

func checkHost() error {
	if os.Geteuid() != 0 {
		return errors.New("serving and mounting need root")
	}
	var temp unix.Statfs_t
	if err := unix.Statfs(os.TempDir(), &temp); err != nil || temp.Type == unix.OVERLAYFS_SUPER_MAGIC || temp.Type == unix.TMPFS_MAGIC {
		return errors.New("ganesha needs TMPDIR to be on a disk's file system")
	}
	_, noFUSE := os.Stat("/dev/fuse")
	_, noGanesha := exec.LookPath("ganesha.nfsd")
	return errors.Join(noFUSE, noGanesha)
}

func furnishNamespaces() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	// Ganesha parses its address with getaddrinfo, which refuses IPv4 where 127.0.0.1 is all there is.
	alias, err := unix.NewIfreq("lo:1")
	if err != nil {
		return err
	}
	return errors.Join(
		alias.SetInet4Addr([]byte{127, 0, 0, 2}),
		unix.IoctlIfreq(socket, unix.SIOCSIFADDR, alias),
		unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback),
		unix.Close(socket),
		unix.Mount("proc", "/proc", "proc", 0, ""),
		unix.Mount("tmpfs", "/run", "tmpfs", 0, ""),
		unix.Mount("tmpfs", "/var/log", "tmpfs", 0, ""),
	)
}

type testServer struct {
	dir, logFile string
	port         int
	process      *exec.Cmd
}

func startServer(t *testing.T) *testServer {
	t.Helper()
	if skipReason != nil {
		t.Skip(skipReason)
	}
	t.Parallel()
	listener := listen(t)
	s := &testServer{dir: t.TempDir(), logFile: filepath.Join(t.TempDir(), "log"), port: portOf(listener)}
	must(t, listener.Close())
	must(t, os.Chmod(filepath.Dir(s.dir), 0o755)) // Other users have to reach the mount points.
	t.Cleanup(func() {
		defer s.stop(t)
		if t.Failed() {
			t.Logf("server log:\n%s", readFile(t, s.logFile))
		}
	})
	s.start(t)
	return s
}

func (s *testServer) start(t *testing.T) {
	t.Helper()
	log, err := os.Create(s.logFile)
	must(t, err)
	s.process = claimcheck("serve", "--dir", s.dir, "--listen", fmt.Sprintf("127.0.0.1:%d", s.port))
	s.process.Stdout, s.process.Stderr = log, log
	must(t, s.process.Start())
	must(t, log.Close())
	eventually(t, "the server is ready", func() bool { return strings.Contains("\n"+readFile(t, s.logFile), "\n"+ReadyLine+"\n") })
}

func (s *testServer) stop(t *testing.T) {
	t.Helper()
	if s.process.ProcessState == nil {
		must(t, s.process.Process.Signal(syscall.SIGTERM))
		must(t, s.process.Wait())
	}
}

// mount mounts the export on a new directory. A port among the options overrides the server's.
func (s *testServer) mount(t *testing.T, options string) string {
	t.Helper()
	dir := t.TempDir()
	if output, err := claimcheck("mount", "127.0.0.1:"+ExportPath, dir, "-n", "-o", fmt.Sprintf("port=%d,%s", s.port, options)).CombinedOutput(); err != nil {
		t.Fatalf("mount: %v: %s", err, output)
	}
	t.Cleanup(func() {
		must(t, release(dir))
		awaitDaemonExit(t, dir)
	})
	return dir
}

func claimcheck(args ...string) *exec.Cmd {
	return exec.Command(os.Args[0], append([]string{"nfs"}, args...)...)
}

func daemonRuns(dir string) bool {
	commandLines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range commandLines {
		if line, _ := os.ReadFile(file); strings.Contains(string(line), ExportPath+"\x00"+dir+"\x00") {
			return true
		}
	}
	return false
}

func awaitDaemonExit(t *testing.T, dir string) {
	t.Helper()
	eventually(t, "the daemon has exited", func() bool { return !daemonRuns(dir) })
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	return listener
}

func portOf(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }

// shell runs a script in dir, stopping at its first failure, and compares its output.
func shell(t *testing.T, dir string, user *syscall.Credential, script, want string) {
	t.Helper()
	command := exec.Command("sh", "-ec", `cd "$0"; `+script, dir)
	command.Env = append(os.Environ(), "LC_ALL=C")
	command.SysProcAttr = &syscall.SysProcAttr{Credential: user}
	output, err := command.CombinedOutput()
	if got := strings.Join(strings.Fields(string(output)), " "); err != nil || got != want {
		t.Fatalf("%s\ngot %q (error: %v), want %q", script, got, err, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	must(t, err)
	return string(content)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
