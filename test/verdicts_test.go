//go:build cluster && linux

package test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

// class is one of the reference driver's, with more fields.
func class(name, fields string) string {
	return fmt.Sprintf("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: reference.csi.claimcheck.io, %s}", name, fields)
}

const noInspection = "capabilities: {inspection: false}\n"

func testPlainerDrivers(t *testing.T, c cluster) {
	g := NewWithT(t)
	c.apply(t,
		class("coarse", "allowVolumeExpansion: true, volumeBindingMode: WaitForFirstConsumer, parameters: {minSize: 2Gi, sizeStep: 3Gi}"),
		class("shared", `allowVolumeExpansion: true, parameters: {quota: "false"}`), class("fixed", "allowVolumeExpansion: false"))
	list := fmt.Sprintf("listVolumes: docker exec %s ls /claimcheck/store/images\n", c.nodes()[0])

	coarse := c.run(t, "--storage-class=coarse", configFile(t, noInspection+list+"sizes: {min: 2Gi}"),
		"--spec=expansion/online,expansion/secret-ref-on-volume,reclaim/csi-delete,reclaim/csi-retain,statefulset/first-run-creates-claim,binding/misbound-recovery")
	shared := c.run(t, "--storage-class=shared", "--spec=expansion/online,statefulset/first-run-creates-claim")
	g.Expect(coarse.specs(0)).To(HaveEach(be(results.Passed)))
	g.Expect(shared.specs(0)).To(And(have("expansion/online", results.Passed, "no quota"), HaveEach(be(results.Passed))))

	g.Expect(c.run(t, "--storage-class=coarse", "--spec=expansion/online").specs(2)).To(have("expansion/online", results.NotRun, "sizes.min"))
	g.Expect(c.run(t, "--storage-class=fixed", "--spec=expansion/online").specs(2)).To(have("expansion/online", results.Unsupported, "allowVolumeExpansion"))
	g.Expect(c.run(t, "--storage-class=fixed", "--spec=expansion/online", "--require=expansion").specs(1)).To(have("expansion/online", results.Failed, "--require"))
}

func testFalseClaim(t *testing.T, c cluster) {
	const id = "expansion/online"
	g := NewWithT(t)
	c.apply(t, class("shared", `allowVolumeExpansion: true, parameters: {quota: "false"}`))
	run := c.run(t, "--storage-class=shared", configFile(t, "capabilities: {quota: true}\ndriverPods: [{namespace: claimcheck-system}]"), "--spec", id)
	failed := run.specs(1)[id]
	g.Expect(failed.Reason).To(testkit.Say("Awaited:   a filesystem", "Last seen:"))
	for name, says := range map[string]string{
		"objects.yaml": "PersistentVolumeClaim", "events.txt": "ProvisioningSucceeded", "driver.log": "NodePublishVolume", "kubelet-" + c.nodes()[1] + ".log": "kubelet",
	} {
		g.Expect(testkit.Read(t, run.reportDir(), "evidence", "v1.29", id, name)).To(ContainSubstring(says))
	}
	g.Expect(start(t, "sh", "-c", filepath.Dir(binary)+"/"+failed.Rerun).specs(1)).To(And(HaveLen(1), have(id, results.Failed, "a filesystem")))
}

// behind is the cluster as seen through a proxy, which change can answer for.
func (c cluster) behind(t *testing.T, change func(w http.ResponseWriter, r *http.Request, proxy http.Handler)) cluster {
	config := must(clientcmd.BuildConfigFromFlags("", c.kubeconfig))
	config.NextProtos = []string{"http/1.1"}
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(config.Host)))
	proxy.Transport = must(rest.TransportFor(config))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { change(w, r, proxy) }))
	t.Cleanup(server.Close)
	c.kubeconfig = testkit.Write(t, t.TempDir(), "kubeconfig",
		"{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: '"+server.URL+"'}}]}")
	return c
}

// asVendors hides claimcheck's description of the cluster, and gives it another version.
func (c cluster) asVendors(t *testing.T, release string) cluster {
	return c.behind(t, func(w http.ResponseWriter, r *http.Request, proxy http.Handler) {
		switch {
		case r.URL.Path == "/version":
			_, _ = fmt.Fprintf(w, `{"gitVersion": %q}`, release)
		case strings.HasSuffix(r.URL.Path, "/configmaps/claimcheck"):
			http.NotFound(w, r)
		default:
			proxy.ServeHTTP(w, r)
		}
	})
}

func testAttachInNameOnly(t *testing.T, c cluster) {
	const id = "binding/misbound"
	trivial := c.behind(t, func(w http.ResponseWriter, r *http.Request, proxy http.Handler) {
		// Through the tap, the driver would say that it attaches.
		if strings.HasSuffix(r.URL.Path, "/secrets/claimcheck-tap") {
			http.NotFound(w, r)
			return
		}
		if !strings.HasSuffix(r.URL.Path, "/volumeattachments") {
			proxy.ServeHTTP(w, r)
			return
		}
		r.Header = http.Header{"Accept": {"application/json"}}
		answer := httptest.NewRecorder()
		proxy.ServeHTTP(answer, r)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, strings.ReplaceAll(answer.Body.String(), `"finalizers"`, `"ignored"`))
	})
	NewWithT(t).Expect(trivial.run(t, referenceClass, configFile(t, noInspection), "--spec", id).specs(2)).To(have(id, results.Unsupported, "capabilities.attach"))
}

func testBackport(t *testing.T, c cluster) {
	const id = "expansion/secret-ref-on-volume"
	NewWithT(t).Expect(c.asVendors(t, "v1.24.9-vendor.1").run(t, referenceClass, "--spec", id).specs(0)).To(have(id, results.Passed, "which upstream's 1.24 does not have"))
}

func TestAVendorsFixOfAKnownIssueIsAPassWithARemark(t *testing.T) {
	const id = "reclaim/csi-static-delete"
	vendors := clusterUp(t, nil, "--kubernetes=1.31").asVendors(t, "v1.29.4-vendor.1")
	NewWithT(t).Expect(vendors.run(t, referenceClass, "--spec", id).specs(0)).To(have(id, results.Passed, "has the fix"))
}
