//go:build cluster && linux

package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func nodeOf(t *testing.T, role string) string {
	return strings.TrimSpace(tool(t, "docker", "ps", "--quiet", "--filter=label=io.x-k8s.kind.role="+role))
}

// duringKubeadm starts an upgrade, and returns while kubeadm is replacing the control plane under the pods.
func duringKubeadm(t *testing.T) *process {
	run := claimcheck(t, "upgrade", "--from=1.23", "--to=1.24", "--spec=upgrade/control-plane")
	run.runsUntil(func() bool {
		node := nodeOf(t, "control-plane")
		return node != "" && strings.Contains(tool(t, "docker", "top", node), "upgrade apply")
	})
	return run
}

func TestUpgradeInterruptedLeavesNothing(t *testing.T) {
	leavesNothing(t)
	NewWithT(t).Expect(duringKubeadm(t).signal(os.Interrupt).specs(2)).To(HaveEach(be(results.NotRun)))
}

func TestUpgradeThatFailsIsNoVerdictAndKeepsItsLogs(t *testing.T) {
	g := NewWithT(t)
	leavesNothing(t)
	run := duringKubeadm(t)
	tool(t, "docker", "exec", nodeOf(t, "control-plane"), "pkill", "-KILL", "--exact", "kubeadm")
	g.Expect(run.specs(2)).To(have("upgrade/control-plane", results.NotRun, "the upgrade itself failed"))
	g.Expect(testkit.Read(t, filepath.Join(run.reportDir(), "evidence/v1.24/upgrade.log"))).To(ContainSubstring("kubelet"))
}

func TestUpgradeThroughAVersionThatCannotBeHadBootsNothing(t *testing.T) {
	run := claimcheck(t, "upgrade", "--from=1.25", "--to=1.29", "--images=packages")
	NewWithT(t).Expect(run.exits(2)).To(And(ContainSubstring("goes through Kubernetes 1.26"), Not(ContainSubstring("booting"))))
}

func TestDeadNodeLeavesNothing(t *testing.T) {
	leavesNothing(t)
	before := len(loopDevices())
	run := claimcheck(t, "run", "--spec=node/reboot-block-pod-deleted")
	run.runsUntil(func() bool { return len(loopDevices()) >= before+2 })
	run.runsUntil(func() bool { return nodeOf(t, "worker") == "" })
	NewWithT(t).Expect(run.signal(os.Interrupt).specs(2)).To(HaveEach(be(results.NotRun)))
}
