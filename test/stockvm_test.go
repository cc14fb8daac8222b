//go:build cluster && hosts && linux

package test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// TestHostInAStockVM rehearses the default path with cgroup v2 and the kernel's storage, as an ordinary user.
func TestHostInAStockVM(t *testing.T) {
	stockVM{containerdStore: true, minors: []string{versions.Default()}}.run(t, "ContainerdStore", func(t *testing.T, h stockHost) {
		t.Run("Doctor", h.testDoctorOnAFullKernel)
		t.Run("CtrlC", h.testCtrlCAmongKernelMounts)
		t.Run("EverySpec", func(t *testing.T) {
			NewWithT(t).Expect(h.runEverySpec(t)).To(And(HaveField("Cgroup", "v2"), HaveField("NFSClient", "kernel"), HaveField("Encryption", "dm-crypt")))
		})
	})
	stockVM{minors: []string{versions.Default()}}.run(t, "ClassicStore", func(t *testing.T, h stockHost) {
		t.Run("Doctor", h.testDoctorOnAFullKernel)
		t.Run("Release", h.testRelease)
		t.Run("Action", h.testAction)
	})
	stockVM{containerdStore: true, minors: []string{"1.33", "1.34"}}.run(t, "Scheduled", func(t *testing.T, h stockHost) {
		t.Run("Upgrade", h.testUpgrade)
		t.Run("Soak", h.testSoak)
	})
}

func (h stockHost) testDoctorOnAFullKernel(t *testing.T) {
	h.testDoctor(t)
	NewWithT(t).Expect(h.claimcheck(t, "doctor").exits(0)).To(And(MatchRegexp(`ok +cgroup +v2`), MatchRegexp(`ok +memory`), MatchRegexp(`ok +NFS`), MatchRegexp(`ok +dm-crypt`)))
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
