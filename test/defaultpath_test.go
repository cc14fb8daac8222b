//go:build cluster && hosts && linux

package test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/proc"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/internal/versions/stock"
	"github.com/claimcheck/claimcheck/test/internal/workflow"
)

// specsVariable names the specs of EverySpec and Release, so that a slow host can rehearse in parts.
const specsVariable = "SPECS"

const coreSpec = "statefulset/first-run-creates-claim"

// TestHostOnTheDefaultPath rehearses it with this machine's kernel.
func TestHostOnTheDefaultPath(t *testing.T) {
	cacheHome := t.TempDir()
	t.Run("ContainerdStore", func(t *testing.T) {
		h := startStockHost(t, true, cacheHome, versions.Default())
		t.Run("Doctor", h.testDoctor)
		t.Run("PulledImage", h.testPulledImage)
		t.Run("EverySpec", func(t *testing.T) { h.runEverySpec(t) })
	})
	t.Run("ClassicStore", func(t *testing.T) {
		h := startStockHost(t, false, cacheHome, versions.Default())
		t.Run("Doctor", h.testDoctor)
		t.Run("PulledImage", h.testPulledImage)
		t.Run("Action", h.testAction)
		t.Run("Release", h.testRelease)
	})
	t.Run("Scheduled", func(t *testing.T) {
		h := startStockHost(t, true, cacheHome, "1.33", "1.34")
		t.Run("Upgrade", h.testUpgrade)
		t.Run("Soak", h.testSoak)
	})
}

func (h stockHost) testDoctor(t *testing.T) {
	g, said := NewWithT(t), h.claimcheck(t, "doctor").exits(0)
	// The versions that need the other cgroup version.
	others := map[string]string{"1": `1\.35, 1\.36, 1\.37`, "2": `1\.17, 1\.18`}[tool(t, h.command("docker", "info", "--format={{.CgroupVersion}}")...)]
	advice := "from registry, in a VM"
	if strings.Contains(said, "install QEMU") {
		advice = "cannot run: this version needs cgroup"
	}
	g.Expect(said).To(And(MatchRegexp(`ok +engine +Docker`), MatchRegexp(`ok +Kubernetes .*1\.29, .*: from registry\n`), MatchRegexp(`Kubernetes +`+others+`.*: `+advice)))
	g.Expect(h.claimcheck(t, "doctor", "--image-registry", stockMirror+"/empty").exits(2)).To(MatchRegexp(`problem +Kubernetes .*does not serve empty/.*404`))
}

// testPulledImage also looks at the cluster that the stand-in of a stock node has become.
func (h stockHost) testPulledImage(t *testing.T) {
	g, image := NewWithT(t), stock.From(stockMirror, stock.Workload)
	tool(t, h.command("docker", "pull", image)...)
	c := clusterUp(t, h, "--load-image", image)
	c.apply(t, strings.Replace(pod("pulled", c.nodes()[1], image, "sleep 86400"), "image:", "imagePullPolicy: Never, image:", 1))

	g.Expect(c.kubectl(t, "exec", "pulled", "--", "cat", "/sys/class/net/eth0/mtu")).To(Equal("1380"))
	g.Expect(c.kubectl(t, "get", "nodes", "--output=wide")).To(ContainSubstring("containerd://2."))
	g.Expect(c.kubectl(t, "get", "storageclasses,serviceaccounts", "--all-namespaces")).NotTo(MatchRegexp(`standard|kindnet`))
	g.Expect(tool(t, h.command("docker", "inspect", `--format={{range .Mounts}}{{if eq .Type "bind"}}{{.Source}}{{end}}{{end}}`, c.nodes()[1])...)).To(Equal("/lib/modules"))
}

func (h stockHost) runEverySpec(t *testing.T) results.Environment {
	const rbd = "intree/rbd-ignores-keyring"
	chosen := os.Getenv(specsVariable)
	if chosen != "" {
		h = h.command("CLAIMCHECK_SPEC=" + chosen)
	}
	g, run := NewWithT(t), h.claimcheck(t, "run")
	if specs := run.specs(0); chosen == "" || strings.Contains(chosen, rbd) {
		g.Expect(specs).To(have(rbd, results.Unsupported, "stock images"))
	}
	g.Expect(run.result().Environment).To(And(HaveField("ImageSource", "registry"), HaveField("Runtime", HavePrefix("containerd 2."))))
	return run.result().Environment
}

// checkOut clones the checkout, with the changes that are not committed yet.
func checkOut(to string) error {
	const script = `git clone --quiet "$0" "$1" && git -C "$0" diff --binary HEAD | git -C "$1" apply --index --allow-empty`
	return testkit.ErrorOf(proc.Output(exec.Command("sh", "-c", script, checkout, to)))
}

func (h stockHost) runWorkflow(t *testing.T, name string, inputs workflow.Inputs, jobs ...string) workflow.Runner {
	programs := t.TempDir()
	// No step may get more rights than the test has, or publish anything.
	testkit.Write(t, programs, "sudo", "#!/bin/sh\n[ \"$1\" != --preserve-env ] || shift\nexec \"$@\"\n")
	testkit.Write(t, programs, "gh", "#!/bin/sh\nshift 5\nexec ls \"$@\"\n")
	runner := workflow.Runner{Repository: checkout, Dir: t.TempDir(), Output: t.Output(), Inputs: inputs,
		Checkout: checkOut, Prefix: h.command("PATH=" + programs + ":" + tool(t, h.command("printenv", "PATH")...))}
	NewWithT(t).Expect(runner.Run(t.Context(), filepath.Join(".github/workflows", name), jobs...)).To(Succeed())
	return runner
}

// narrowed leaves a workflow one version, one platform and these specs.
func (h stockHost) narrowed(specs string) stockHost {
	return h.command("RANGE="+versions.Default(), "CLAIMCHECK_SPEC="+specs, "PLATFORMS=linux-"+runtime.GOARCH)
}

// passesIn counts the passes in the report that a workflow has uploaded, which has to conform.
func passesIn(t *testing.T, runner workflow.Runner, artifact string) int {
	NewWithT(t).Expect(testkit.Read(t, runner.Summary())).To(ContainSubstring("Conforms"))
	return results.Count(must(results.Load(filepath.Join(runner.Artifacts(), artifact))).Runs...)[results.Passed]
}

func (h stockHost) testAction(t *testing.T) {
	runner := h.narrowed(coreSpec).runWorkflow(t, "gate.yaml", workflow.Inputs{}, "e2e")
	NewWithT(t).Expect(passesIn(t, runner, "claimcheck-"+versions.Default())).To(Equal(1))
}

// testRelease runs the matrix's workflow too, which the release's calls.
func (h stockHost) testRelease(t *testing.T) {
	specs := cmp.Or(os.Getenv(specsVariable), coreSpec)
	runner := h.narrowed(specs).runWorkflow(t, "release.yaml", workflow.Inputs{})
	NewWithT(t).Expect(passesIn(t, runner, "report")).To(Equal(len(strings.Split(specs, ","))))
}

func (h stockHost) testUpgrade(t *testing.T) {
	const step = "1.33-1.34"
	runner := h.runWorkflow(t, "upgrade.yaml", workflow.Inputs{Kubernetes: step})
	NewWithT(t).Expect(passesIn(t, runner, "upgrade-"+step)).To(BeNumerically(">", 0))
}

func (h stockHost) testSoak(t *testing.T) {
	runner := h.runWorkflow(t, "soak.yaml", workflow.Inputs{Duration: "1m"})
	NewWithT(t).Expect(passesIn(t, runner, "soak")).To(BeNumerically(">", 0))
}

// The gate's other job needs no engine, and installs its tools.
func TestHostThatRunsTheGatesTests(t *testing.T) {
	stockHost{"env", "--unset=CLAIMCHECK_IMAGES"}.runWorkflow(t, "gate.yaml", workflow.Inputs{}, "test")
}

// The images of kind 0.13 to 0.19, which are the last for 1.18 to 1.20, make no cgroup for the kubelet.
func TestHostWithAnOldStockEntrypoint(t *testing.T) {
	const container, image = "claimcheck-test-old-entrypoint", "claimcheck.invalid/old-entrypoint:1"
	node := must(newBuilder(t).Prepare(t.Context(), config.FromPackages, images.Node{Version: must(versions.Parse("1.18"))})).Node
	forgetNewImages(t)
	entrypoint := tool(t, "docker", "inspect", "--format={{json .Config.Entrypoint}}", node)
	t.Cleanup(func() { tool(t, "docker", "rm", container) })
	tool(t, "docker", "run", "--name", container, "--network=none", "--entrypoint=sh", node, "-ec",
		`grep -q "$0" "$1"; sed -i "/$0/a return" "$1"`, "^mount_kubelet_cgroup_root() {", "/usr/local/bin/entrypoint")
	tool(t, "docker", "commit", "--change=ENTRYPOINT "+entrypoint, "--change=CMD []", container, image)
	NewWithT(t).Expect(claimcheck(t, "matrix", "--node-image", image, "--spec", coreSpec).specs(0)).To(HaveEach(be(results.Passed)))
}
