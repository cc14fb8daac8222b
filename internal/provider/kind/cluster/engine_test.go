package cluster

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/node"
	"github.com/claimcheck/claimcheck/internal/sys/proc"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

// fakeDocker answers with a script, in which $calls is the file of the calls so far. It returns a reader of those.
func fakeDocker(t *testing.T, script string) func() []string {
	dir := t.TempDir()
	testkit.Write(t, dir, "docker", "#!/bin/sh\ncalls=$0.calls; echo \"$*\" >>\"$calls\"\n"+script)
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return func() []string { return strings.Split(strings.TrimSpace(testkit.Read(t, dir, "docker.calls")), "\n") }
}

func TestNothingRunsInANodeBeforeSystemdIsUp(t *testing.T) {
	g, calls := NewWithT(t), fakeDocker(t, `case $1 in
container) echo today ;;
logs) echo 'INFO: detected cgroup v2'; [ "$(grep -c ^logs "$calls")" -lt 3 ] || echo 'Reached target multi-user.target - Multi-User System.' ;;
esac`)
	g.Expect(node.AwaitStart(t.Context(), "node")).To(Succeed())
	before, _, entered := strings.Cut(strings.Join(calls(), "\n"), "exec node")
	g.Expect(entered).To(BeTrue())
	g.Expect(strings.Count(before, "logs --since=today node")).To(Equal(3))
}

func TestTheNetworkHasTheDefaultBridgesMTU(t *testing.T) {
	for answer, wanted := range map[string]OmegaMatcher{"echo 1380": ContainSubstring("driver.mtu=1380"), "exit 1": Not(ContainSubstring("mtu"))} {
		g, calls := NewWithT(t), fakeDocker(t, `[ "$2" != inspect ] || `+answer)
		g.Expect((&boot{Cluster: Cluster{Name: "a"}}).createNetwork(t.Context())).To(Succeed())
		g.Expect(calls()).To(ContainElement(And(HavePrefix("network create"), wanted)))
	}
}

func TestKindsDockerMountsVolumesByName(t *testing.T) {
	g := NewWithT(t)
	fakeDocker(t, `printf '%s|' "$@"`)
	path, err := pathThatNamesVolumes(t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	t.Setenv("PATH", path)
	g.Expect(proc.Output(exec.Command("docker", "run", "--volume="+volumePrefix+"abc:/var", "--volume=/lib:/lib", "two  *", ""))).To(
		Equal("run|--volume=abc:/var|--volume=/lib:/lib|two  *||"))
}
