//go:build cluster && linux

package test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

// testACorrectDriverIsNotFailed has the reference driver decline all that CSI lets it, and be taken for anybody's.
func testACorrectDriverIsNotFailed(t *testing.T, c cluster) {
	g := NewWithT(t)
	c.apply(t, class("plain", `allowVolumeExpansion: true, parameters: {declines: "block,clones,largerRestore,secondPublish,onlineExpansion,inodes,zone"}`),
		class("strict", "allowVolumeExpansion: true, parameters: {declines: retriedExpansion}"), class("shared", `allowVolumeExpansion: true, parameters: {quota: "false"}`))
	tried := c.run(t, "--storage-class=plain", configFile(t, noInspection), "--spec=block/raw-device,driver/clone,driver/read-only,subpath/*",
		"--spec=snapshot/restore-larger,expansion/online,expansion/offline,metrics/kubelet-volume-stats")
	g.Expect(tried.specs(0)).To(And(
		have("block/raw-device", results.Unsupported, "declines block"), have("driver/clone", results.Unsupported, "declines clones"),
		have("driver/read-only", results.Unsupported, "declines secondPublish"), have("subpath/env-expansion", results.Unsupported, "declines secondPublish"),
		have("snapshot/restore-larger", results.Unsupported, "declines largerRestore"), have("expansion/online", results.Unsupported, "declines onlineExpansion"),
		have("expansion/offline", results.Passed, ""), have("metrics/kubelet-volume-stats", results.Passed, "no inodes")))

	claimed := c.run(t, "--storage-class=plain", "--timeout-scale=0.2", "--spec=block/raw-device,driver/clone",
		configFile(t, "capabilities: {inspection: false, block: true, clones: true}\naccept: [{spec: driver/clone, reason: next release}]"))
	strict := c.run(t, "--storage-class=strict", "--spec=expansion/secret-wrong,expansion/secret-stays-secret")
	onServer := c.run(t, "--storage-class=shared", "--spec=expansion/offline,expansion/secret-missing")
	zoneless := c.run(t, "--storage-class=plain", configFile(t, "capabilities: {inspection: false, topology: true}"), "--spec=topology/*")
	g.Expect(claimed.specs(1)).To(And(have("block/raw-device", results.Failed, "declines block"), have("driver/clone", results.Accepted, "next release")))
	g.Expect(strict.specs(0)).To(And(have("expansion/secret-wrong", results.Passed, "InvalidArgument"), HaveEach(be(results.Passed))))
	g.Expect(onServer.specs(0)).To(And(have("expansion/offline", results.Passed, ""), have("expansion/secret-missing", results.Unsupported, "without the node")))
	g.Expect(zoneless.specs(2)).To(HaveEach(HaveField("Reason", ContainSubstring("no node affinity"))))
}

func testADriverThatIgnoresFSGroup(t *testing.T, c cluster) {
	const id = "statefulset/first-run-creates-claim"
	g := NewWithT(t)
	root, onWorker := c.provisionFolders(t, "755", func(claim *corev1.PersistentVolumeClaim) string { return "data/" + string(claim.UID) })
	onWorker("mkdir " + root)
	run := c.run(t, "--storage-class=folders", "--spec", id)
	g.Expect(run.specs(0)).To(have(id, results.Passed, ""))
	g.Expect(run.exits(0)).To(testkit.Say("pods run as root", "1 of 1 executed spec used the driver"))
}

func testASiteWithRulesOfItsOwn(t *testing.T, c cluster) {
	g := NewWithT(t)
	c.kubectl(t, "taint", "nodes", "--all", "storage:NoSchedule")
	t.Cleanup(func() { c.kubectl(t, "taint", "nodes", "--all", "storage-") })
	g.Expect(c.run(t, referenceClass, "--spec", ownPod).exits(2)).To(ContainSubstring("workload.tolerations"))

	// What each spec has made, as its first command in a pod finds it.
	var made sync.Map
	watched := c.behind(t, func(w http.ResponseWriter, r *http.Request, proxy http.Handler) {
		if _, seen := made.Load(namespaceOf(r)); strings.HasSuffix(r.URL.Path, "/exec") && !seen {
			made.Store(namespaceOf(r), c.kubectl(t, "get", "namespaces,pvc,pods", "--namespace", namespaceOf(r), "--selector=team=a",
				`--output=jsonpath={range .items[*]}{.kind}:{.metadata.annotations.cost}:{.spec.nodeName}:{.spec.priorityClassName}:{.status.qosClass} {end}`))
		}
		proxy.ServeHTTP(w, r)
	})
	c.apply(t, "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}, value: 1}")
	const marks = "labels: {team: a}, annotations: {cost: b}"
	g.Expect(watched.run(t, referenceClass, "--spec", ownPod, "--spec", setsPod, configFile(t, `
namespaces: {`+marks+`}
claims: {`+marks+`}
workload: {`+marks+`, tolerations: [{key: storage, operator: Exists}], nodeSelector: {topology.kubernetes.io/zone: zone-b},
  priorityClass: low, resources: {requests: {memory: 8Mi}}}`)).specs(0)).To(HaveEach(be(results.Passed)))
	var found []string
	made.Range(func(_, objects any) bool { found = append(found, objects.(string)); return true })
	g.Expect(found).To(And(HaveLen(2), HaveEach(testkit.Say("Namespace:b", "PersistentVolumeClaim:b", "Pod:b:"+c.nodes()[1]+":low:Burstable"))))
}

func testInitTriesWhatTheClusterDoesNotShow(t *testing.T, c cluster) {
	g := NewWithT(t)
	// With a parameter that specs would vary, the reference driver is taken for anybody's.
	c.apply(t, class("choosy", `allowVolumeExpansion: true, parameters: {encrypted: "false", declines: "clones,onlineExpansion"}`))
	flags := []string{"init", "--kubeconfig", c.kubeconfig, "--storage-class=choosy", "--out=-"}
	g.Expect(claimcheck(t, append(flags, "--read-only")...).exits(0)).To(testkit.Say("#block: true", "#clones: true"))
	g.Expect(claimcheck(t, flags...).exits(0)).To(testkit.Say(" block: true", " clones: false", "declines clones",
		" expansion: false", " offlineExpansion: true", " snapshots: true", " volumeStats: true", " readWriteMany: false", " fsGroup: true"))
}

func testOneCauseIsOneFinding(t *testing.T, c cluster) {
	g := NewWithT(t)
	c.apply(t, class("blockless", `allowVolumeExpansion: true, parameters: {declines: block}`))
	run := c.run(t, "--storage-class=blockless", "--timeout-scale=0.15", "--spec=block/raw-device,block/paths-per-pod,expansion/block")
	printed := run.exits(1)
	g.Expect(strings.Count(printed, "FAILED ")).To(Equal(1), printed)
	g.Expect(printed).To(testkit.Say("Kubernetes promises that a claim is bound", "declines block", "and 2 specs that could not get past the same error"))
}

func testPinnedPodsGetVolumesInTheirZone(t *testing.T, c cluster) {
	c.apply(t, class("zonal", `parameters: {zonal: "true"}`))
	NewWithT(t).Expect(c.run(t, "--storage-class=zonal", "--allow-disruptive", "--spec=metrics/attach-detach,driver/clone").specs(0)).To(And(HaveLen(2), HaveEach(be(results.Passed))))
}
