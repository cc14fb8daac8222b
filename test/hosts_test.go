//go:build cluster && hosts && linux

package test

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func inVM(t *testing.T, flags ...string) results.Run {
	t.Helper()
	run := claimcheck(t, flags...)
	NewWithT(t).Expect(run.specs(0)).To(HaveEach(Or(be(results.Passed), be(results.KnownIssue), be(results.NotApplicable))))
	return run.result()
}

func TestHostWithCgroupV2AndTheKernelsStorage(t *testing.T) {
	NewWithT(t).Expect(inVM(t, "run", "--vm=cgroup-v2", "--kubernetes=1.29", "--label-filter=core").Environment).To(
		And(HaveField("Cgroup", "v2"), HaveField("NFSClient", "kernel"), HaveField("Encryption", "dm-crypt")))
}

func TestHostThatGrowsExt4(t *testing.T) {
	NewWithT(t).Expect(inVM(t, "run", "--vm=cgroup-v2", "--filesystem=ext4", "--spec=expansion/online").Environment.Filesystem).To(Equal("ext4"))
}

// The engine is made to report cgroup v2, so the VM is claimcheck's own choice.
func TestHostOnWhichTheOldestVersionNeedsAVM(t *testing.T) {
	g, shims := NewWithT(t), t.TempDir()
	script := fmt.Sprintf(`#!/bin/sh
[ "$1" = info ] || exec %[1]s "$@"
%[1]s "$@" | /bin/sed 's/"CgroupVersion":"1"/"CgroupVersion":"2"/'
`, must(exec.LookPath("docker")))
	testkit.Write(t, shims, "docker", script)
	smoke := []string{"matrix", "--kubernetes=1.17", "--spec=expansion/online,expansion/luks-filesystem,reclaim/nfs-shared,statefulset/first-run-creates-claim"}
	path := os.Getenv("PATH")

	t.Setenv("PATH", shims)
	g.Expect(claimcheck(t, smoke...).exits(2)).To(testkit.Say("1.17 needs cgroup v1", "apt-get install qemu-system"))

	t.Setenv("PATH", shims+":"+path)
	g.Expect(inVM(t, smoke...).Environment).To(And(HaveField("Cgroup", "v1"), HaveField("VM", HavePrefix("cgroup-v1"))))
}

// qemuOf finds the child that runs QEMU, and returns its folder in /proc.
func qemuOf(p *process) string {
	for _, child := range p.children() {
		if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", child)); strings.HasPrefix(string(name), "qemu-system") {
			return fmt.Sprintf("/proc/%d", child)
		}
	}
	return ""
}

func TestHostKeepsNoQEMUAfterASignal(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 2, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			g, run := NewWithT(t), claimcheck(t, "run", "--vm=cgroup-v2", "--spec=expansion/online")
			run.runsUntil(func() bool { return qemuOf(run) != "" })
			qemu := qemuOf(run)
			g.Expect(run.signal(signal).specs(status)).To(HaveEach(be(results.NotRun)))
			if signal == syscall.SIGINT {
				g.Expect(qemu).NotTo(BeADirectory())
			}
			// A process that has ended, and that nothing has reaped yet, has no program.
			g.Eventually(func() error { return testkit.ErrorOf(os.Readlink(qemu + "/exe")) }).Should(HaveOccurred())
		})
	}
}

// The README's two commands. The user is new, and so has no cache.
func TestHostUserInTheDockerGroup(t *testing.T) {
	leavesNothing(t)
	name := "claimcheck-" + strings.ToLower(rand.Text()[:6])
	home := filepath.Join("/var/tmp", name)
	tool(t, "useradd", "--create-home", "--home-dir", home, "--groups", "docker", name)
	t.Cleanup(func() { tool(t, "userdel", "--remove", name) })
	clone := filepath.Join(home, "claimcheck")
	tool(t, "git", "clone", "--quiet", checkout, clone)
	tool(t, "chown", "--recursive", name+":", clone)

	for _, target := range []string{"e2e", "test"} {
		start(t, "setpriv", "--reuid", name, "--regid", name, "--init-groups",
			"env", "--chdir", clone, "--unset=XDG_CACHE_HOME", "--unset=GOPATH", "--unset=GOCACHE", "--unset=GOMODCACHE", "HOME="+home, "USER="+name, "LOGNAME="+name, "make", target).exits(0)
	}
	g := NewWithT(t)
	g.Expect(results.Count(must(results.Load(filepath.Join(clone, "report"))).Runs...)[results.Passed]).To(BeNumerically(">", 0))
	g.Expect(tool(t, "find", home, "!", "-user", name)).To(BeEmpty(), "the user should be able to remove all that the run wrote")
}
