//go:build cluster && linux

package test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/yaml"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

// TestOwnDriver installs the reference driver as a user would theirs: with no attach, on one node, described for upstream's tests.
func TestOwnDriver(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	leavesNothing(t)
	archive, built := saveBuiltImages(t)
	forgetNewImages(t)
	tool(t, "docker", "load", "--input", archive)
	flags := []string{"run", "--install", dir, "--label-filter=core", configFile(t, `
StorageClass: {FromExistingClassName: local}
DriverInfo: {Name: reference.csi.claimcheck.io, Capabilities: {persistence: true, controllerExpansion: true, nodeExpansion: true, singleNodeVolume: true}}`)}
	own := func(part string) string {
		// Under a new name, so that only --load-image can have brought it to the nodes.
		name := "claimcheck.invalid/acme/" + part + ":dev"
		tool(t, "docker", "tag", built("/"+part+":"), name)
		flags = append(flags, "--load-image", name)
		return name
	}
	objects := must(driver.Objects(driver.Install{
		Image: own("driver"), ProvisionerImage: own("csi-provisioner"), ResizerImage: own("csi-resizer"), RegistrarImage: own("csi-node-driver-registrar")}))
	for i, object := range objects {
		switch object := object.(type) {
		case *storagev1.CSIDriver:
			object.Spec.AttachRequired = new(false)
		case *appsv1.DaemonSet:
			object.Spec.Template.Spec.NodeSelector = map[string]string{"topology.kubernetes.io/zone": "zone-b"}
		case *storagev1.StorageClass:
			object.Name, object.Parameters = "local", map[string]string{"attach": "false", "quota": "true"}
		}
		testkit.Write(t, dir, fmt.Sprintf("%02d.yaml", i), string(must(yaml.Marshal(object))))
	}

	run := claimcheck(t, flags...)
	g.Expect(run.specs(0)).To(And(
		have("expansion/online", results.Passed, ""), have("expansion/secret-missing", results.Passed, ""),
		have("statefulset/second-run-reuses-claim", results.Passed, ""), have("reclaim/csi-retain", results.Passed, ""),
		have("binding/misbound", results.Unsupported, "capabilities.attach"), have("reclaim/csi-delete", results.Unsupported, "listVolumes")))
	g.Expect(run.exits(0)).To(testkit.Say("registered on 1 of those nodes", "attach: false"))
}

func TestAnInstallScriptGetsTheClusterAndItsFailureIsNoVerdict(t *testing.T) {
	leavesNothing(t)
	script := testkit.Write(t, t.TempDir(), "install.sh", "#!/bin/sh\ngrep -q \"$KIND_CLUSTER_NAME\" \"$KUBECONFIG\" && echo \"no chart for $KUBERNETES_MINOR\"\nexit 1\n")
	run := claimcheck(t, "run", "--install", script, "--storage-class=local", "--label-filter=binding && core")
	NewWithT(t).Expect(run.specs(2)).To(HaveEach(be(results.NotRun)))
	NewWithT(t).Expect(run.exits(2)).To(ContainSubstring("no chart for 1.29"))
}

// TestAChartIsInstalledWithItsImages uses the newest version, whose DNS set-up the packaged CoreDNS has to be suited to.
func TestAChartIsInstalledWithItsImages(t *testing.T) {
	g, chart := NewWithT(t), t.TempDir()
	leavesNothing(t)
	mirror, _ := startRegistry(t)
	archive, built := saveBuiltImages(t)
	push(t, archive, built("/workload:"), mirror+"/acme/driver:latest")
	testkit.Write(t, chart, "Chart.yaml", "{apiVersion: v2, name: acme, version: 1.0.0}")
	testkit.Write(t, chart, "templates/all.yaml", `
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotClass
metadata: {name: acme}
driver: acme
deletionPolicy: Delete
---
apiVersion: v1
kind: Pod
metadata: {name: acme, namespace: acme}
spec:
  automountServiceAccountToken: false
  serviceAccountName: acme
  containers: [{name: main, image: "example.invalid/acme/{{.Values.image}}", imagePullPolicy: Always, command: [sh, -c, {{.Values.script | quote}}]}]`)
	namespace := testkit.Write(t, t.TempDir(), "namespace.yaml",
		"---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: acme, namespace: acme}}\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: acme}}")
	flags := func(image, script string) []string {
		return []string{"--kubernetes=1.34", "--image-registry", mirror, "--install", chart, "--install", namespace, "--set", fmt.Sprintf("image=%s,script=%s", image, script)}
	}
	up := []string{"cluster", "up", "--name=claimcheck-test-chart"}
	t.Cleanup(func() { tool(t, binary, "cluster", "down", up[2]) })
	g.Expect(claimcheck(t, append(up, flags("absent", "true")...)...).exits(2)).To(And(testkit.Say("cannot be had", "acme/absent"), Not(ContainSubstring("booting"))))
	g.Expect(claimcheck(t, append(up, flags("driver", "echo no backend; exit 3")...)...).exits(2)).To(testkit.Say("container main of pod acme/acme", "status 3", "no backend"))

	c := clusterUp(t, nil, flags("driver", "sleep 86400")...)
	g.Eventually(func() (string, error) {
		return c.try("", "kubectl", "exec", "--namespace=acme", "acme", "--", "nslookup", "kubernetes.default.svc.cluster.local")
	}, "1m").Should(ContainSubstring("10.96.0.1"))
}

// TestOnlyAMisspeltFieldIsRefused tries a server that would drop the field, and one that checks it.
func TestOnlyAMisspeltFieldIsRefused(t *testing.T) {
	leavesNothing(t)
	manifest := testkit.Write(t, t.TempDir(), "driver.yaml", `
{apiVersion: v1, kind: Namespace, metadata: {name: kube-system, labels: {exists: already}}}
---
{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshotClass, metadata: {name: acme}, driver: acme, deletionPolicy: Delete}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: acme}, provisioner: acme, mountOption: [hard]}`)
	t.Cleanup(func() { tool(t, binary, "cluster", "down", "--name=claimcheck-test-typo") })
	for _, version := range []string{"1.17", "1.29"} {
		printed := claimcheck(t, "cluster", "up", "--kubernetes", version, "--name=claimcheck-test-typo", "--install", manifest).exits(2)
		NewWithT(t).Expect(printed).To(testkit.Say("applying the StorageClass acme", `unknown field "mountOption"`), version)
		NewWithT(t).Expect(strings.Count(printed, "applying the ")).To(Equal(1), printed)
	}
}
