package install

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: a}\n"

func refusal(paths ...string) error { return testkit.ErrorOf(Read(paths, nil, nil)) }

func stepsOf(t *testing.T, source Source, minor string) Steps {
	t.Helper()
	steps, err := source.For(versions.Version{Minor: minor})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return steps
}

func manifestSteps(t *testing.T, text string) Steps {
	t.Helper()
	return stepsOf(t, Source{Paths: []string{testkit.Write(t, t.TempDir(), "a.yaml", text)}}, "1.29")
}

func names(objects []Object) (found []string) {
	for _, object := range objects {
		found = append(found, strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/"))
	}
	return found
}

func TestAFolderIsReadWithoutItsHiddenFiles(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(refusal(filepath.Join(dir, "absent"))).To(testkit.FailSaying("no such file"))
	g.Expect(refusal(testkit.Write(t, dir, "install", "true"))).To(testkit.FailSaying("chmod +x"))
	testkit.Write(t, dir, ".git/ignored.yaml", "")
	g.Expect(refusal(dir)).To(testkit.FailSaying("has no .yaml"))

	testkit.Write(t, dir, "node/a.YML", namespace)
	first, err := Read([]string{dir}, nil, nil)
	g.Expect(err).NotTo(HaveOccurred())
	testkit.Write(t, dir, "node/a.YML", namespace+"spec: {}")
	g.Expect(Read([]string{dir}, nil, nil)).NotTo(HaveField("Key", first.Key))

	testkit.Write(t, dir, "node/kustomization.yaml", "")
	g.Expect(refusal(dir)).To(testkit.FailSaying("an --install of its own"))
	g.Expect(Read([]string{dir}, nil, []string{"a=b"})).Error().To(testkit.FailSaying("names none"))
}

func TestOnlyManifestsAreInstalled(t *testing.T) {
	g := NewWithT(t)
	for text, says := range map[string]string{
		"": "holds no object", "# later\n---\n": "holds no object", "some words": "not a manifest", "a: [": "not a manifest",
		"\x00\x01": "not a manifest", "replicas: 1": "lacks its apiVersion", namespace + "---\nkind: Pod": "object 2 lacks",
	} {
		g.Expect(refusal(testkit.Write(t, t.TempDir(), "driver.yaml", text))).To(testkit.FailSaying(says), "%q", text)
	}
	g.Expect(refusal(testkit.Write(t, t.TempDir(), "install.sh", ""))).To(testkit.FailSaying("is empty"))
}

func TestAManifestReadsTheSameHoweverItWasSaved(t *testing.T) {
	testkit.Check(t, func(rt *rapid.T) {
		oneOf := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(rt, "form") }
		text := oneOf(oneOf("", "---\n", "# Größe\n---\n", "null\n---\n")+namespace+oneOf("", "---\n", "---\n# end\n"),
			`{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a"}}]}`)
		text = strings.ReplaceAll(text, "\n", oneOf("\n", "\r\n", "\r"))
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		NewWithT(rt).Expect(names(manifestSteps(t, oneOf(text, "\ufeff"+text, wide)).Objects())).To(ConsistOf("a"))
	})
}

func TestAKustomizationIsBuilt(t *testing.T) {
	dir := t.TempDir()
	testkit.Write(t, dir, "base/kustomization.yaml", "resources: [account.yaml]")
	testkit.Write(t, dir, "base/account.yaml", "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: a}")
	testkit.Write(t, dir, "test/kustomization.yaml", "resources: [../base]\nnamespace: acme\nnamePrefix: test-")
	NewWithT(t).Expect(names(stepsOf(t, Source{Paths: []string{filepath.Join(dir, "test")}}, "1.29").Objects())).To(ConsistOf("acme/test-a"))
}

func TestAChartIsRenderedForTheVersionWithItsValues(t *testing.T) {
	dir := t.TempDir()
	account := func(name, annotations string) string {
		return "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: '" + name + "', annotations: {" + annotations + "}}\n"
	}
	for name, text := range map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: acme, version: 1.0.0}", "values.yaml": "{a: chart, b: chart, c: chart}",
		"crds/crd.yaml":       "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: crd}",
		"templates/a.yaml":    account("{{.Release.Name}}-{{.Values.a}}-{{.Values.b}}-{{.Values.c}}-{{.Capabilities.KubeVersion.Minor}}", ""),
		"templates/hook.yaml": account("before", "helm.sh/hook: pre-install") + "---\n" + account("test", "helm.sh/hook: test"),
		"templates/NOTES.txt": "Thank you: for: installing", "templates/_helpers.tpl": `{{define "a"}}a{{end}}`,
	} {
		testkit.Write(t, dir, name, text)
	}
	source := Source{Paths: []string{dir}, Values: []string{testkit.Write(t, t.TempDir(), "v.yaml", "\ufeffb: file\r\nc: file\r\n")}, Set: []string{"c=flag"}}
	NewWithT(t).Expect(names(stepsOf(t, source, "1.25").Objects())).To(ConsistOf("kube-system/crd", "kube-system/acme-chart-file-flag-25", "kube-system/before"))
}

func TestImagesAreFoundAndTakenFromTheNode(t *testing.T) {
	g, steps := NewWithT(t), manifestSteps(t, `
apiVersion: apps/v1
kind: DaemonSet
spec: {template: {spec: {initContainers: [{image: "first@sha256:1"}], containers: [{image: driver, imagePullPolicy: Always,
  args: [--helper-image=helper:1, --v=2], env: [{name: MOUNT_IMAGE, value: "mounter:2"}]}]}}}
---
apiVersion: v1
kind: ConfigMap
data: {pod.yaml: "containers:\n- image: busybox\n  imagePullPolicy: Always\n"}
`)
	run, mentioned := steps.Images()
	g.Expect(run).To(ConsistOf("first@sha256:1", "driver"))
	g.Expect(mentioned).To(ConsistOf("helper:1", "mounter:2", "busybox"))

	steps.UseLoaded(map[string]string{"first@sha256:1": "first:sha256-1", "driver": "driver:latest"})
	g.Expect(steps[0].Manifests[0].Text()).To(And(testkit.Say("first:sha256-1", "driver:latest"), Not(ContainSubstring("Always"))))
}

func TestOnlyStandardRolesThatAreBoundAndUndefinedAreAdded(t *testing.T) {
	binding := func(kind, role string) string {
		return "---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: " + kind + "Binding, metadata: {namespace: acme}, roleRef: {kind: " + kind + ", name: " + role + "}}\n"
	}
	missing, err := manifestSteps(t, binding("ClusterRole", "external-provisioner-runner")+binding("Role", "external-resizer-cfg")+
		binding("ClusterRole", "external-attacher-runner")+binding("ClusterRole", "theirs")+
		"---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: external-attacher-runner}}").MissingRoles()
	NewWithT(t).Expect(names(missing.Objects), err).To(ConsistOf("external-provisioner-runner", "acme/external-resizer-cfg"))
}
