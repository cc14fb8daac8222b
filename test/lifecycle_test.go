//go:build cluster && linux

package test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

// withMounts starts a run in a new cluster, and returns once that holds loop devices.
func withMounts(t *testing.T) *process {
	before := len(loopDevices())
	run := claimcheck(t, "run", "--spec=expansion/luks-filesystem,reclaim/nfs-retain-recreate,statefulset/second-run-reuses-claim")
	run.runsUntil(func() bool { return len(loopDevices()) >= before+3 })
	return run
}

func TestCtrlCDuringTheBootLeavesNothing(t *testing.T) {
	leavesNothing(t)
	before := tool(t, "docker", "ps", "--quiet", "--filter=label=io.x-k8s.kind.cluster")
	run := claimcheck(t, "run", "--label-filter=binding && core")
	run.runsUntil(func() bool {
		return tool(t, "docker", "ps", "--quiet", "--filter=label=io.x-k8s.kind.cluster") != before
	})
	NewWithT(t).Expect(run.signal(os.Interrupt).specs(2)).To(HaveEach(be(results.NotRun)))
}

func TestCtrlCAmongMountsLeavesNothing(t *testing.T) {
	leavesNothing(t)
	NewWithT(t).Expect(withMounts(t).signal(os.Interrupt).specs(2)).To(ContainElement(be(results.NotRun)))
}

func TestCleanRemovesTheClusterOfAKilledRun(t *testing.T) {
	g := NewWithT(t)
	leavesNothing(t)
	run := withMounts(t)
	g.Expect(claimcheck(t, "clean").exits(0)).To(testkit.Say("a live run is using it", "0 leftovers removed"))
	run.kill()
	g.Expect(run.result().CleanedUp).To(BeFalse())
	g.Expect(claimcheck(t, "clean").exits(0)).To(testkit.Say("leftover:   kind cluster claimcheck-1-29-", "1 leftover removed"))
}

func TestAKeptClusterStaysUntilItIsRemoved(t *testing.T) {
	g := NewWithT(t)
	leavesNothing(t)
	_, rest, kept := strings.Cut(claimcheck(t, "run", "--keep", "--spec=reclaim/csi-delete").exits(0), "Remove it with: claimcheck ")
	g.Expect(kept).To(BeTrue())
	removal, _, _ := strings.Cut(rest, "\n")
	defer func() { claimcheck(t, strings.Fields(removal)...).exits(0) }()
	g.Expect(claimcheck(t, "clean").exits(0)).To(testkit.Say("it was kept", "0 leftovers removed"))
}

func TestCleanRemovesTheVolumesOfNodesThatACrashHasTaken(t *testing.T) {
	leavesNothing(t)
	nodes := func() []string {
		return strings.Fields(tool(t, "docker", "ps", "--quiet", "--filter=label=io.x-k8s.kind.cluster"))
	}
	before := nodes()
	run := claimcheck(t, "run", "--spec=reclaim/csi-delete")
	run.runsUntil(func() bool { return len(nodes()) == len(before)+2 })
	run.kill()
	tool(t, append([]string{"docker", "rm", "--force"}, slices.DeleteFunc(nodes(), func(id string) bool { return slices.Contains(before, id) })...)...)
	NewWithT(t).Expect(claimcheck(t, "clean").exits(0)).To(ContainSubstring("1 leftover removed"))
}

func TestALoopDeviceWhoseFileADriverHasDeletedGoesWithItsCluster(t *testing.T) {
	leavesNothing(t)
	const name = "claimcheck-test-loops"
	claimcheck(t, "cluster", "up", "--name="+name, "--write-kubeconfig="+filepath.Join(t.TempDir(), "kubeconfig")).exits(0)
	defer func() { claimcheck(t, "cluster", "down", "--name="+name).exits(0) }()
	tool(t, "docker", "exec", name+"-worker", "timeout", "20", "sh", "-ec",
		`truncate -s 1M /var/volume; losetup --find /var/volume; until [ "$(stat -c %h /var/volume)" = 2 ]; do sleep 0.1; done; rm /var/volume`)
}
