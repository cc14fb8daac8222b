//go:build cluster && hosts && linux

package test

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/provider/vm"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

const guestVariable = "CLAIMCHECK_TEST_GUEST"

// stockVM is a stockHost in a VM, whose registry has these minor versions.
type stockVM struct {
	containerdStore bool
	minors          []string
}

// run is a subtest that boots the VM, and runs itself again in the guest.
func (s stockVM) run(t *testing.T, name string, tests func(*testing.T, stockHost)) {
	t.Run(name, func(t *testing.T) {
		if os.Getenv(guestVariable) == "" {
			s.boot(t)
			return
		}
		server, listener := &http.Server{Handler: serveLayout(filepath.Join(checkout, "images"))}, must(net.Listen("tcp", stockMirror))
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(func() { _ = server.Close() })
		h := withTheMirror(t, stockHost{"env"})
		h.expectStore(t, s.containerdStore)
		tests(t, h)
	})
}

func (s stockVM) boot(t *testing.T) {
	recentEngine(t)
	qemu, system := must(vm.Find(runtime.GOARCH, false)), must(newBuilder(t).RunnerLike(t.Context()))
	if qemu.Try(t.Context(), system) != nil {
		qemu = qemu.Emulated()
	}
	machine := vm.Machine{QEMU: qemu, Mode: config.CgroupV2, System: withOurBootScript(t, system), NodeImage: s.givenDisk(t, qemu), Scratch: t.TempDir()}
	NewWithT(t).Expect(machine.Run(t.Context(), func(port io.Reader) error {
		for lines := bufio.NewScanner(port); lines.Scan(); {
			_, _ = fmt.Fprintln(t.Output(), lines.Text())
			if status, ended := strings.CutPrefix(lines.Text(), "the guest's tests ended with status "); ended && status == "0" {
				return nil
			} else if ended {
				return errors.New(lines.Text())
			}
		}
		return errors.New("the guest stopped before its tests had ended")
	})).To(Succeed())
}

func withOurBootScript(t *testing.T, original string) string {
	system := t.TempDir()
	tool(t, "cp", "--recursive", original+"/.", system)
	script := "cd /claimcheck\nrm boot\nwrite testdata/stock-vm-boot boot\n"
	tool(t, "debugfs", "-w", "-f", testkit.Write(t, system, "script", script), filepath.Join(system, "root"))
	return system
}

// givenDisk is a checkout that also has what a guest without a network needs: the engine, the images, Go and these tests.
func (s stockVM) givenDisk(t *testing.T, qemu vm.QEMU) string {
	g, given := NewWithT(t), filepath.Join(t.TempDir(), "given")
	g.Expect(checkOut(given)).To(Succeed())
	// Compiling would take an emulator an hour. With these folders it has only to link.
	warm := filepath.Join(checkout, "bin", "guest")
	tool(t, "env", "GOCACHE="+warm+"/go-build", "GOMODCACHE="+warm+"/modules", "GOFLAGS=-modcacherw", "make", "-C", given, "build")
	for to, from := range map[string]string{
		"engine": recentEngine(t), "images": standIns(t, s.minors...), "test/tests": must(os.Executable()),
		"go": tool(t, "go", "env", "GOROOT"), "go-build": warm + "/go-build", "modules": warm + "/modules",
	} {
		tool(t, "cp", "--recursive", "--dereference", from, filepath.Join(given, to))
	}
	g.Expect(newBuilder(t).LendTools(t.Context(), cache.Dir(filepath.Join(given, "cache/claimcheck")), stockMirror)).To(Succeed())
	testkit.Write(t, given, "test/engine-flags", strings.Join(engineFlags(s.containerdStore), " "))
	testkit.Write(t, given, "test/run", shellescape.QuoteCommand(guestCommand(t, qemu)))
	tool(t, "sh", "-c", `chmod -R a+rX "$0" && chmod -R a+w "$0/go-build" && mke2fs -q -t ext4 -O ^has_journal -d "$0" "$0.img" 8G && rm -r "$0"`, given)
	return given + ".img"
}

// guestCommand runs this test with the subtests and the specs that were asked for.
func guestCommand(t *testing.T, qemu vm.QEMU) []string {
	command := []string{"env", guestVariable + "=1", specsVariable + "=" + os.Getenv(specsVariable), "TMPDIR=/home/tester",
		"GOMODCACHE=/given/modules", "GOPROXY=off", fmt.Sprint("CLAIMCHECK_TIMEOUT_SCALE=", qemu.Scale())}
	if qemu.Emulates() {
		command = append(command, fmt.Sprint("CLAIMCHECK_PROCS=", 3*qemu.CPUs()))
	}
	pattern := t.Name()
	if levels := strings.SplitN(flag.Lookup("test.run").Value.String(), "/", 3); len(levels) == 3 {
		pattern += "/" + levels[2]
	}
	return append(command, "./tests", "-test.v", "-test.run="+pattern)
}
