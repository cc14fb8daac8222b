//go:build cluster && linux

package test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	dockerengine "github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

// outside is in a range for documentation, and exists only in the test's own network namespace.
const outside = "203.0.113.2"

// serveIn answers HTTP in another network namespace.
func serveIn(t *testing.T, namespace, address string, handler http.HandlerFunc) {
	t.Helper()
	server, listener := &http.Server{Handler: handler}, listenIn(t, namespace, address)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
}

func networkOf(t *testing.T, node string) string {
	return "/proc/" + tool(t, "docker", "inspect", "--format={{.State.Pid}}", node) + "/ns/net"
}

func listenIn(t *testing.T, namespace, address string) (listener net.Listener) {
	t.Helper()
	failed := make(chan error)
	go func() {
		// Never unlocked, so that the thread ends with this function.
		runtime.LockOSThread()
		file := must(os.Open(namespace))
		err := errors.Join(unix.Setns(int(file.Fd()), unix.CLONE_NEWNET), file.Close())
		if err == nil {
			listener, err = net.Listen("tcp4", address)
		}
		failed <- err
	}()
	NewWithT(t).Expect(<-failed).To(Succeed())
	return listener
}

func newNamespace(t *testing.T) (path string) {
	name := "claimcheck-" + rand.Text()[:6]
	tool(t, "ip", "netns", "add", name)
	t.Cleanup(func() { tool(t, "ip", "netns", "delete", name) })
	tool(t, "ip", "-n", name, "link", "set", "lo", "up")
	return "/run/netns/" + name
}

// startEngine runs a second Docker engine in a network namespace, and returns what makes a command use it.
func startEngine(t *testing.T, namespace string) (prefix []string) {
	runc := tool(t, "docker", "info", "--format={{(index .Runtimes .DefaultRuntime).Path}}")
	return startEngineFrom(t, namespace, os.Getenv("PATH"), "--add-runtime=hosts="+runc, "--default-runtime=hosts")
}

// startEngineFrom takes the engine's programs, and its client, from a PATH.
func startEngineFrom(t *testing.T, namespace, path string, flags ...string) (prefix []string) {
	// Short, for the sake of the sockets in it.
	dir := must(os.MkdirTemp("", "cc"))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	prefix = []string{"nsenter", "--net=" + namespace, "env", "DOCKER_HOST=unix://" + dir + "/sock", "PATH=" + path}
	start(t, slices.Concat(prefix, []string{"unshare", "--mount", "--propagation=slave", "dockerd", "--log-level=error", "--config-file", testkit.Write(t, dir, "daemon.json", "{}"),
		"--host=unix://" + dir + "/sock", "--data-root=" + dir + "/data", "--exec-root=" + dir + "/run", "--pidfile=" + dir + "/pid",
		"--containerd-namespace=claimcheck-test", "--containerd-plugins-namespace=claimcheck-test-plugins"}, flags)...,
	).runsUntil(func() bool { return exec.Command(prefix[0], append(prefix[1:], "docker", "ps")...).Run() == nil })
	return prefix
}

// TestNetwork gives an engine an outside of its own, so that even an open cluster reaches nothing real.
func TestNetwork(t *testing.T) {
	host, world := newNamespace(t), newNamespace(t)
	tool(t, "nsenter", "--net="+host, "sh", "-ec", "ip link add out type veth peer name in netns "+world+"; ip addr add 203.0.113.1/24 dev out; ip link set out up")
	// With a route back, nothing but the seal is in the way.
	tool(t, "nsenter", "--net="+world, "sh", "-ec", "ip addr add "+outside+"/24 dev in; ip link set in up; ip route add default via 203.0.113.1")
	var requests atomic.Int32
	for _, namespace := range []string{host, world} {
		serveIn(t, namespace, ":8080", func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			_, _ = io.WriteString(w, "reached")
		})
	}
	built := builtImages(t)
	if !dockerengine.HasImage(t.Context(), built("/node-")) {
		saveBuiltImages(t)
	}
	engine := startEngine(t, host)
	tool(t, append([]string{"sh", "-c", `docker save "$0" | "$@" docker load`, built("/node-")}, engine...)...)

	for _, open := range []bool{false, true} {
		t.Run(fmt.Sprintf("open=%t", open), func(t *testing.T) {
			g := NewWithT(t)
			c := clusterUp(t, engine, "--node-image", built("/node-"), fmt.Sprintf("--open-network=%t", open))
			gateway := tool(t, c.command("docker", "network", "inspect", "--format={{(index .IPAM.Config 0).Gateway}}", c.name)...)
			onNodesNetwork := strings.Replace(pod("node", c.nodes()[0], built("workload"), "sleep 86400"), "spec: {", "spec: {hostNetwork: true, ", 1)
			c.apply(t, onNodesNetwork, pod("pod", c.nodes()[1], built("workload"), "sleep 86400"))
			for _, from := range []string{"node", "pod"} {
				for _, to := range []string{outside, gateway} {
					answer := c.kubectl(t, "exec", from, "--", "sh", "-c", "timeout 3 wget -qO- http://$0:8080 || echo blocked", to)
					g.Expect(answer).To(Equal(map[bool]string{true: "reached", false: "blocked"}[open]), "from the %s to %s", from, to)
				}
			}
			g.Expect(requests.Swap(0) > 0).To(Equal(open))
		})
	}
}
