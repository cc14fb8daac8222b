//go:build cluster && linux

package test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/claimcheck/claimcheck/internal/agent/nfs"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/buildinfo"
	"github.com/claimcheck/claimcheck/internal/sys/proc"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

const referenceClass = "--storage-class=claimcheck-reference"

// spare is a free volume that a careless claim would bind.
const spare = `{apiVersion: v1, kind: PersistentVolume, metadata: {name: spare},
  spec: {storageClassName: claimcheck-reference, capacity: {storage: 1Ti}, accessModes: [ReadWriteOnce, ReadWriteMany], hostPath: {path: /none}}}`

// bystander is a claim of the default class, in use.
const bystander = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: bystander}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: bystander}, spec: {terminationGracePeriodSeconds: 1, volumes: [{name: data, persistentVolumeClaim: {claimName: bystander}}],
  containers: [{name: main, image: %q, command: [sleep, "86400"], volumeMounts: [{name: data, mountPath: /data}]}]}}`

type clusterCase struct {
	name string
	run  func(*testing.T, cluster)
}

func TestOwnCluster(t *testing.T) {
	amongBystanders(t, []clusterCase{
		{"zones and Services", testZonesAndServices},
		{"a target is read again", testATargetIsReadAgain},
		{"looking changes nothing", testLookingChangesNothing},
		{"two runs with the shipped role", testTwoRunsWithTheShippedRole},
		{"Ctrl-C", testInterrupt},
		{"Ctrl-C during a clean-up", testInterruptedCleanUp},
		{"kill and clean", testKillAndClean},
		{"clean and a look-alike", testCleanLeavesALookAlike},
		{"a user's NFS export", testUsersExport},
		{"plainer drivers", testPlainerDrivers},
		{"a false claim", testFalseClaim},
		{"attach in name only", testAttachInNameOnly},
		{"a backport", testBackport},
		{"a command is shown", testACommandIsShownBeforeItRuns},
		{"secrets", testNoSecretGetsOut},
		{"inspection from a pod", testAPodCannotInspectTheDriver},
		{"a quota", testAQuotaDenies},
		{"another module's suite", testAnotherModule},
	})
}

// TestHardCases has those for which .ci/run has no time.
func TestHardCases(t *testing.T) {
	amongBystanders(t, []clusterCase{
		{"a correct driver's liberties", testACorrectDriverIsNotFailed},
		{"init tries", testInitTriesWhatTheClusterDoesNotShow},
		{"one finding", testOneCauseIsOneFinding},
		{"zonal volumes that bind at once", testPinnedPodsGetVolumesInTheirZone},
		{"no fsGroup", testADriverThatIgnoresFSGroup},
		{"a site's rules", testASiteWithRulesOfItsOwn},
		{"an unsafe class", testAClassIsTriedBeforeItDeletes},
		{"the runbook", testRunbook},
		{"a stalled run", testAStalledRunOfAnotherMachine},
		{"a private registry", testPrivateRegistry},
		{"a webhook", testAWebhookDenies},
		{"a drain", testAPodIsDrained},
		{"short outages", testShortOutagesAreRiddenOut},
	})
}

// amongBystanders runs the cases in one cluster, whose bystanders have to come through every one untouched.
func amongBystanders(t *testing.T, cases []clusterCase) {
	leavesNothing(t)
	c := clusterUp(t, nil)
	c.kubectl(t, "annotate", "storageclass", "claimcheck-reference", "storageclass.kubernetes.io/is-default-class=true")
	c.apply(t, fmt.Sprintf(bystander, c.description(t).WorkloadImage))
	c.apply(t, spare)
	written := c.kubectl(t, "exec", "bystander", "--", "sh", "-c", "head -c 1000000 /dev/urandom | tee /data/file | sha256sum; sync /data/file")
	NewWithT(t).Eventually(func() string { return c.kubectl(t, "get", "pv", "--output=yaml") }).Should(ContainSubstring("status: mounted"))
	before := c.contents(t)

	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			t.Cleanup(func() { NewWithT(t).Expect(c.contents(t)).To(ConsistOf(before)) })
			test.run(t, c)
		})
	}
	NewWithT(t).Expect(c.kubectl(t, "exec", "bystander", "--", "sh", "-c", "dd if=/data/file iflag=direct bs=1M status=none | sha256sum")).To(Equal(written))
}

func testZonesAndServices(t *testing.T, c cluster) {
	g, image := NewWithT(t), c.description(t).WorkloadImage
	g.Expect(c.kubectl(t, "get", "nodes", `--output=jsonpath={..labels.topology\.kubernetes\.io/zone}`)).To(Equal("zone-a zone-b"))
	c.apply(t, "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}",
		pod("web", c.nodes()[1], image, "echo hello >/tmp/index.html; exec httpd -f -h /tmp"), pod("client", c.nodes()[0], image, "sleep 86400"))
	g.Eventually(func() (string, error) {
		return c.try("", "kubectl", "exec", "client", "--", "timeout", "5", "wget", "-qO-", "web.default.svc.cluster.local")
	}, "1m").Should(Equal("hello"))
}

// loggedInAs is the cluster as a new service account reaches it.
func (c cluster) loggedInAs(t *testing.T, account string) cluster {
	c.apply(t, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: "+account+"}}")
	config := must(clientcmd.LoadFromFile(c.kubeconfig))
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{Token: c.kubectl(t, "create", "token", account)}
	c.kubeconfig = testkit.Write(t, t.TempDir(), "kubeconfig", string(must(clientcmd.Write(*config))))
	return c
}

func testLookingChangesNothing(t *testing.T, c cluster) {
	g := NewWithT(t)
	g.Expect(c.run(t, "--storage-class=fsat").exits(2)).To(ContainSubstring("it has: claimcheck-reference"))
	g.Expect(c.loggedInAs(t, "nobody").run(t, referenceClass).exits(2)).To(testkit.Say("lacks permissions", "create namespaces", "claimcheck rbac"))

	written := claimcheck(t, "init", "--kubeconfig", c.kubeconfig)
	written.exits(0)
	config := filepath.Join(written.cmd.Dir, "claimcheck-driver.yaml")
	g.Expect(testkit.Read(t, config)).To(ContainSubstring("claimcheck-node"))
	dry := c.run(t, "--driver-config", config, "--dry-run")
	g.Expect(dry.exits(0)).To(And(MatchRegexp(`would run +expansion/online`), MatchRegexp(`unsupported +reclaim/nfs-recycle.*--allow-disruptive`)))
	g.Expect(os.ReadDir(dry.cmd.Dir)).To(BeEmpty())
}

func (c cluster) withShippedRole(t *testing.T) cluster {
	c.apply(t, tool(t, binary, "rbac"), `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: claimcheck},
  roleRef: {kind: ClusterRole, name: claimcheck}, subjects: [{kind: ServiceAccount, namespace: default, name: gate}]}`)
	return c.loggedInAs(t, "gate")
}

func testTwoRunsWithTheShippedRole(t *testing.T, c cluster) {
	g, limited := NewWithT(t), c.withShippedRole(t)
	full := limited.run(t, referenceClass, "--allow-disruptive", "--label-filter=core")
	// These use the role's optional rules.
	optional := limited.run(t, referenceClass, "--spec=snapshot/deletion-policy,statefulset/scale-keeps-claims,metrics/kubelet-volume-stats,api/removed-cluster-roles")
	second := limited.run(t, referenceClass, "--allow-disruptive", "--spec=reclaim/nfs-recycle,expansion/luks-filesystem,binding/misbound-recovery")
	g.Expect(second.specs(0)).To(And(HaveLen(3), HaveEach(be(results.Passed))))
	g.Expect(full.specs(0)).NotTo(ContainElement(be(results.Unsupported)))
	g.Expect(optional.specs(0)).To(And(HaveLen(4), HaveEach(be(results.Passed))))
}

// holdingData starts a run, and returns once it has a volume with the policy Retain.
func (c cluster) holdingData(t *testing.T, spec string) *process {
	run := c.run(t, referenceClass, "--spec", spec)
	run.runsUntil(func() bool {
		volumes := c.kubectl(t, "get", "pv", "--no-headers", "--selector=claimcheck.io/owner")
		return strings.Contains(volumes, "Retain") && strings.Contains(volumes, "cc-"+strings.ReplaceAll(spec, "/", "-")[:18])
	})
	return run
}

func testInterrupt(t *testing.T, c cluster) {
	const spec = "statefulset/second-run-reuses-claim"
	run := c.holdingData(t, spec).signal(os.Interrupt).signal(os.Interrupt)
	NewWithT(t).Expect(run.specs(2)).To(HaveKeyWithValue(spec, be(results.NotRun)))
	NewWithT(t).Expect(run.result().CleanedUp).To(BeTrue())
}

func testInterruptedCleanUp(t *testing.T, c cluster) {
	const spec = "statefulset/first-run-creates-claim"
	// The spec deletes nothing itself. Its clean-up's first request gets no answer until the signal has cancelled it.
	var cleaning atomic.Bool
	run := c.behind(t, func(w http.ResponseWriter, r *http.Request, proxy http.Handler) {
		if r.Method == http.MethodDelete && !cleaning.Swap(true) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
			return
		}
		proxy.ServeHTTP(w, r)
	}).run(t, referenceClass, "--spec", spec)
	run.runsUntil(cleaning.Load)
	NewWithT(t).Expect(run.signal(os.Interrupt).specs(0)).To(HaveKeyWithValue(spec, be(results.Passed)))
}

func testKillAndClean(t *testing.T, c cluster) {
	g := NewWithT(t)
	c.holdingData(t, "statefulset/mount-status").kill()
	// Suspended, it cannot finish before clean has looked, and its worker goes on.
	live := c.holdingData(t, "reclaim/csi-retain").signal(syscall.SIGSTOP)
	defer func() { _ = live.cmd.Process.Signal(syscall.SIGCONT) }()
	g.Expect(claimcheck(t, "clean", "--kubeconfig", c.kubeconfig, "--dry-run").exits(0)).To(testkit.Say(
		"leftover:   namespace cc-statefulset-mount-status", "policy Retain", "left alone: namespace cc-reclaim-csi-retain", "1 leftover; nothing was removed"))
	g.Expect(claimcheck(t, "clean", "--kubeconfig", c.kubeconfig).exits(0)).To(testkit.Say("left alone: kind cluster "+c.name, "1 leftover removed"))
	g.Expect(live.signal(syscall.SIGCONT).specs(0)).To(HaveEach(be(results.Passed)))
}

func testUsersExport(t *testing.T, c cluster) {
	g := NewWithT(t)
	c.apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: filer}, spec: {volumes: [{name: data, emptyDir: {}}], containers: [{name: main, image: %q,
  command: [claimcheck, agent, nfs, serve, --dir, /data], securityContext: {privileged: true}, volumeMounts: [{name: data, mountPath: /data}]}]}}`, c.description(t).DriverImage))
	c.kubectl(t, "exec", "filer", "--", "sh", "-c", "echo precious >/data/theirs")
	config := configFile(t, fmt.Sprintf("nfs: {server: %s, path: %s}", c.kubectl(t, "get", "pod", "filer", "--output=jsonpath={.status.podIP}"), nfs.ExportPath))
	g.Expect(c.run(t, referenceClass, config, "--allow-disruptive", "--spec=reclaim/nfs-recycle,reclaim/nfs-binds-and-persists").specs(0)).To(HaveEach(be(results.Passed)))
	g.Expect(c.kubectl(t, "exec", "filer", "--", "sh", "-c", "ls -A /data; cat /data/theirs")).To(Equal("theirs\nprecious"))
}

func testAnotherModule(t *testing.T, c cluster) {
	g, example := NewWithT(t), []string{"go", "test", "-C", filepath.Join(checkout, "examples", "own-suite"), "-count=1", "-v", ".", "-ginkgo.no-color"}
	g.Expect(testkit.ErrorOf(proc.Output(exec.Command(example[0], example[1:]...)))).To(testkit.FailSaying("no cluster was named"))
	t.Setenv("CLAIMCHECK_KUBECONFIG", c.kubeconfig)
	g.Expect(tool(t, append(example, "-ginkgo.focus=acme/data-|first-run-creates-claim")...)).To(ContainSubstring("2 Passed"))
	g.Expect(tool(t, "go", "test", "-C", releasedExample(t), "-mod=mod", "-count=1", "-v", ".", "-ginkgo.no-color", "-ginkgo.focus=acme/")).To(ContainSubstring("1 Passed"))
	t.Setenv("CLAIMCHECK_DRIVER_CONFIG", testkit.Write(t, t.TempDir(), "driver.yaml", noInspection))
	unsupported := append(example, "-ginkgo.focus=statefulset/mount-status")
	g.Expect(testkit.ErrorOf(proc.Output(exec.Command(unsupported[0], unsupported[1:]...)))).To(testkit.FailSaying("no spec was executed"))
}

// releasedExample is examples/own-suite as the release had it, with this checkout as its claimcheck.
func releasedExample(t *testing.T) string {
	dir := t.TempDir()
	for _, name := range []string{"go.mod", "go.sum", "suite_test.go"} {
		testkit.Write(t, dir, name, tool(t, "git", "show", "086427c:examples/own-suite/"+name)+"\n")
	}
	tool(t, "go", "mod", "edit", "-C", dir, "-replace="+buildinfo.Module+"="+checkout)
	return dir
}
