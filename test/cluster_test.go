//go:build cluster && linux

package test

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/proc"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

// cluster is one from `claimcheck cluster up`.
type cluster struct {
	name, kubeconfig string
	// engine comes before each command, and is empty for the host's engine.
	engine []string
}

func clusterUp(t *testing.T, engine []string, flags ...string) cluster {
	t.Helper()
	c := cluster{name: "claimcheck-test-" + strings.ToLower(rand.Text()[:6]), kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), engine: engine}
	t.Cleanup(func() { tool(t, c.command(binary, "cluster", "down", "--name", c.name)...) })
	start(t, append(c.command(binary, "cluster", "up", "--name", c.name, "--write-kubeconfig", c.kubeconfig), flags...)...).exits(0)
	return c
}

func (c cluster) command(words ...string) []string { return slices.Concat(c.engine, words) }

func (c cluster) nodes() []string { return []string{c.name + "-control-plane", c.name + "-worker"} }

// try runs a command in the first node, whose kubectl is the cluster's admin.
func (c cluster) try(input string, words ...string) (string, error) {
	command := append(c.command("docker", "exec", "--interactive", "--env=KUBECONFIG=/etc/kubernetes/admin.conf", c.nodes()[0]), words...)
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin = strings.NewReader(input)
	return proc.Output(cmd)
}

func (c cluster) kubectl(t *testing.T, words ...string) string {
	t.Helper()
	printed, err := c.try("", append([]string{"kubectl"}, words...)...)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return printed
}

// apply creates objects for as long as the test lasts, and waits for the pods among them.
func (c cluster) apply(t *testing.T, manifests ...string) {
	t.Helper()
	// Without a first marker, kubectl takes braces for JSON.
	g, text := NewWithT(t), "---\n"+strings.Join(manifests, "\n---\n")
	t.Cleanup(func() { g.Expect(testkit.ErrorOf(c.try(text, "kubectl", "delete", "--filename=-"))).To(Succeed()) })
	created, err := c.try(text, "kubectl", "create", "--filename=-", "--output=name")
	g.Expect(err).NotTo(HaveOccurred())
	for name := range strings.FieldsSeq(created) {
		if strings.HasPrefix(name, "pod/") {
			c.kubectl(t, "wait", "--for=condition=Ready", "--timeout=2m", name)
		}
	}
}

func (c cluster) description(t *testing.T) kube.Description {
	t.Helper()
	return *must(must(kube.Connect(c.kubeconfig, "")).Description(t.Context()))
}

func (c cluster) run(t *testing.T, flags ...string) *process {
	t.Helper()
	return claimcheck(t, append([]string{"run", "--kubeconfig", c.kubeconfig}, flags...)...)
}

// contents lists what a run could leave or harm: objects with their versions, and the backend's files.
func (c cluster) contents(t *testing.T) []string {
	t.Helper()
	objects := c.kubectl(t, "get", "namespaces,persistentvolumes,persistentvolumeclaims,storageclasses,volumeattachments", "--all-namespaces", "--no-headers",
		"--output=custom-columns=KIND:.kind,NAME:.metadata.name,UID:.metadata.uid,VERSION:.metadata.resourceVersion")
	return strings.Fields(objects + "\n" + c.kubectl(t, "get", "pods,leases", "--output=name") + "\n" + must(c.try("", "ls", "/claimcheck/store/images")))
}

// pod runs a shell script on a node.
func pod(name, node, image, script string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %[1]s, labels: {app: %[1]s}},
  spec: {nodeName: %s, terminationGracePeriodSeconds: 1, containers: [{name: main, image: %q, command: [sh, -c, %q]}]}}`, name, node, image, script)
}

func configFile(t *testing.T, text string) string {
	t.Helper()
	return "--driver-config=" + testkit.Write(t, t.TempDir(), "driver.yaml", text)
}

// hostHoldings lists what a cluster takes from this machine.
func hostHoldings(t *testing.T) []string {
	t.Helper()
	var held []string
	for _, list := range [][]string{{"ps", "--all"}, {"network", "ls"}, {"volume", "ls"}} {
		held = append(held, strings.Fields(tool(t, slices.Concat([]string{"docker"}, list, []string{"--quiet"})...))...)
	}
	// The engine mounts the host's own network namespace at the first image build, and keeps it.
	mounts := slices.DeleteFunc(strings.Split(testkit.Read(t, "/proc/self/mounts"), "\n"), func(mount string) bool {
		return strings.HasPrefix(mount, "nsfs /run/docker/netns/default ")
	})
	return slices.Concat(held, loopDevices(), mounts)
}

func loopDevices() (files []string) {
	for _, path := range must(filepath.Glob("/sys/block/loop*/loop/backing_file")) {
		if file, err := os.ReadFile(path); err == nil {
			files = append(files, string(file))
		}
	}
	return files
}

// leavesNothing checks, once the test has cleaned up, that the machine is as it was.
func leavesNothing(t *testing.T) {
	t.Helper()
	before := hostHoldings(t)
	t.Cleanup(func() { NewWithT(t).Expect(hostHoldings(t)).To(ConsistOf(before)) })
}
