//go:build cluster && linux

package test

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
)

func TestSoakCutsAFailureDownAndReplaysIt(t *testing.T) {
	g := NewWithT(t)
	leavesNothing(t)
	found := claimcheck(t, "soak", "--seed=1", "--fault=clone-empty")
	g.Expect(found.specs(1)).To(have("soak/copies-true", results.Failed, " 3. Unmount volume"))
	history := filepath.Join(found.reportDir(), "evidence/v1.29/soak/copies-true/history.yaml")
	g.Expect(claimcheck(t, "soak", "--replay", history, "--fault=clone-empty").specs(1)).To(have("soak/copies-true", results.Failed, "files are missing"))
	g.Expect(claimcheck(t, "soak", "--replay", history).specs(0)).To(have("soak/copies-true", results.Passed, ""))
}

func TestSoakInAUsersClusterDisturbsNothing(t *testing.T) {
	amongBystanders(t, []clusterCase{{"with the shipped role", func(t *testing.T, c cluster) {
		g := NewWithT(t)
		processes := func() string {
			return c.kubectl(t, "get", "pods", "--all-namespaces", "--output=jsonpath={..containerID}") + tool(t, "docker", "exec", c.nodes()[1], "pidof", "kubelet")
		}
		before := processes()
		// So many histories, since a soak that may disturb has a restart in the sixth.
		soak := claimcheck(t, "soak", "--kubeconfig", c.withShippedRole(t).kubeconfig, referenceClass, "--seed=1", "--procs=6", "--duration=1m")
		g.Expect(soak.specs(0)).To(And(HaveLen(6), HaveEach(be(results.Passed))))
		g.Expect(soak.exits(0)).To(ContainSubstring("at most 18 volumes and 12 snapshots at once"))
		g.Expect(processes()).To(Equal(before))
	}}})
}
