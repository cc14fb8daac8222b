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
	"slices"
	"strings"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/provider/vm"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const guestVariable = "CLAIMCHECK_TEST_GUEST"

// TestHostInAStockVM rehearses the default path with cgroup v2 and the kernel's storage, as an ordinary user. It runs itself again in the guest.
func TestHostInAStockVM(t *testing.T) {
	if os.Getenv(guestVariable) == "" {
		runInStockVM(t)
		return
	}
	server, listener := &http.Server{Handler: serveLayout(filepath.Join(checkout, "images"))}, must(net.Listen("tcp", stockMirror))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	h := withTheMirror(t, stockHost{"env"})

	t.Run("Doctor", func(t *testing.T) {
		h.testDoctor(t)
		NewWithT(t).Expect(h.claimcheck(t, "doctor").exits(0)).To(And(MatchRegexp(`ok +cgroup +v2`), MatchRegexp(`ok +memory`), MatchRegexp(`ok +NFS`), MatchRegexp(`ok +dm-crypt`)))
	})
	t.Run("CtrlC", h.testCtrlCAmongKernelMounts)
	t.Run("EverySpec", func(t *testing.T) {
		NewWithT(t).Expect(h.runEverySpec(t)).To(And(HaveField("Cgroup", "v2"), HaveField("NFSClient", "kernel"), HaveField("Encryption", "dm-crypt")))
	})
}

// mounted reports whether any process has a mount that the text describes.
func mounted(text string) bool {
	return slices.ContainsFunc(must(filepath.Glob("/proc/[0-9]*/mountinfo")), func(table string) bool {
		mounts, _ := os.ReadFile(table)
		return strings.Contains(string(mounts), text)
	})
}

func (h stockHost) testCtrlCAmongKernelMounts(t *testing.T) {
	g, mapped := NewWithT(t), func() []string { return must(filepath.Glob("/sys/block/dm-*")) }
	leavesNothing(t)
	run := h.claimcheck(t, "run", "--procs=4", "--spec=expansion/luks-filesystem,reclaim/nfs-shared,reclaim/nfs-retain-recreate")
	g.Eventually(func() bool {
		g.Expect(run.ended).NotTo(BeClosed(), "the run ended before both were mounted")
		return len(mapped()) > 0 && mounted(" /dev/mapper/") && mounted(" - nfs4 ")
	}).WithTimeout(time.Hour).Should(BeTrue())
	g.Expect(run.signal(os.Interrupt).specs(2)).To(ContainElement(be(results.NotRun)))
	g.Expect(run.result().CleanedUp).To(BeTrue())
	g.Expect(mapped()).To(BeEmpty())
	g.Expect(mounted(" - nfs4 ")).To(BeFalse())
}

// givenDisk has what the guest needs, laid out as a checkout: the engine, the images, claimcheck and these tests.
func givenDisk(t *testing.T, qemu vm.QEMU) string {
	programs, builder, dir := recentEngine(t), newBuilder(t), t.TempDir()
	given := filepath.Join(dir, "given")
	for to, from := range map[string]string{"engine": programs, "images": standIns(t, versions.Default()), "bin/claimcheck": binary, "test/tests": must(os.Executable())} {
		tool(t, "sh", "-c", `mkdir -p "${1%/*}" && cp --recursive --dereference "$0" "$1"`, from, filepath.Join(given, to))
	}
	NewWithT(t).Expect(builder.LendTools(t.Context(), cache.Dir(filepath.Join(given, "cache/claimcheck")), stockMirror)).To(Succeed())

	_, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	command := []string{"env", guestVariable + "=1", "TMPDIR=/home/tester", fmt.Sprint("CLAIMCHECK_TIMEOUT_SCALE=", qemu.Scale())}
	if qemu.Emulates() {
		command = append(command, fmt.Sprint("CLAIMCHECK_PROCS=", 3*qemu.CPUs()))
	}
	testkit.Write(t, given, "test/run", shellescape.QuoteCommand(append(command, "./tests", "-test.v", "-test.run=^"+t.Name()+"$/"+subtests)))
	tool(t, "sh", "-c", `chmod -R a+rX "$0" && mke2fs -q -t ext4 -O ^has_journal -d "$0" "$0.img" 4G && rm -r "$0"`, given)
	return given + ".img"
}

// systemThatRunsTests is claimcheck's own VM with another boot script.
func systemThatRunsTests(t *testing.T, own string) string {
	system := t.TempDir()
	tool(t, "cp", "--recursive", own+"/.", system)
	script := "cd /claimcheck\nrm boot\nwrite testdata/stock-vm-boot boot\n"
	tool(t, "debugfs", "-w", "-f", testkit.Write(t, system, "script", script), filepath.Join(system, "root"))
	return system
}

func runInStockVM(t *testing.T) {
	recentEngine(t)
	qemu, own := must(vm.Find(runtime.GOARCH, false)), must(newBuilder(t).Machine(t.Context(), config.FromPackages))
	if qemu.Try(t.Context(), own) != nil {
		qemu = qemu.Emulated()
	}
	machine := vm.Machine{QEMU: qemu, Mode: config.CgroupV2, System: systemThatRunsTests(t, own), NodeImage: givenDisk(t, qemu), Scratch: t.TempDir()}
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
