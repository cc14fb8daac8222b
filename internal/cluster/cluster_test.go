package cluster

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/cache"
	"github.com/claimcheck/claimcheck/internal/testkit"
)

func TestAnExportOverwritesOnlyAnUnchangedEarlierOne(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	c := Cluster{Name: "a", Cache: cache.Dir(t.TempDir())}
	testkit.Write(t, c.dir(), "kubeconfig", "clusters: []\n")
	ours := filepath.Join(dir, "ours")
	g.Expect(c.ExportKubeconfig(ours)).To(Succeed())
	g.Expect(c.ExportKubeconfig(ours)).To(Succeed())
	g.Expect(os.Stat(ours)).To(HaveField("Mode()", os.FileMode(0o600)))

	link := filepath.Join(dir, "link")
	g.Expect(os.Symlink(ours, link)).To(Succeed())
	for _, path := range []string{link, testkit.Write(t, dir, "theirs", "users: []\n"), testkit.Write(t, dir, "extended", testkit.Read(t, ours)+"users: []\n")} {
		before := testkit.Read(t, path)
		g.Expect(c.ExportKubeconfig(path)).To(testkit.FailSaying("left alone"))
		g.Expect(testkit.Read(t, path)).To(Equal(before))
	}
}

func TestTheRecyclersImageIsFoundAmongUnterminatedStrings(t *testing.T) {
	NewWithT(t).Expect(recyclerImageNames("busybox:1.27\nregistry.k8s.io/debian-base:v2.0.01")).To(ConsistOf(
		"docker.io/library/busybox:1.2", "docker.io/library/busybox:1.27", "registry.k8s.io/debian-base:v2.0.0", "registry.k8s.io/debian-base:v2.0.01"))
}

func TestNodesGetNoProxy(t *testing.T) {
	NewWithT(t).Expect(withoutProxies([]string{"https_proxy=a", "NO_PROXY=b", "PATH=my_proxy"})).To(ConsistOf("PATH=my_proxy"))
}

func TestReadDriver(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	refusal := func(path string) error { return testkit.ErrorOf(ReadDriver(path)) }
	g.Expect(refusal(filepath.Join(dir, "absent"))).To(testkit.FailSaying("no such file"))
	g.Expect(refusal(testkit.Write(t, dir, "install", ""))).To(testkit.FailSaying("chmod +x"))
	testkit.Write(t, dir, ".git/ignored.yaml", "")
	g.Expect(refusal(dir)).To(testkit.FailSaying("has no .yaml"))

	testkit.Write(t, dir, "node/a.YML", "{apiVersion: v1, kind: One}")
	first, err := ReadDriver(dir)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(first.Manifests).To(HaveLen(1))
	testkit.Write(t, dir, "node/a.YML", "{apiVersion: v1, kind: Two}")
	g.Expect(ReadDriver(dir)).NotTo(HaveField("Key", first.Key))

	testkit.Write(t, dir, "kustomization.yaml", "")
	g.Expect(refusal(dir)).To(testkit.FailSaying("kubectl apply -k"))
}

func TestOnlyManifestsAreInstalled(t *testing.T) {
	const object = "apiVersion: v1\nkind: Namespace\nmetadata: {name: a}\n"
	read := func(name, text string) error {
		return testkit.ErrorOf(ReadDriver(testkit.Write(t, t.TempDir(), name, text)))
	}
	g := NewWithT(t)
	for text, says := range map[string]string{
		"": "holds no object", "# later\n---\n": "holds no object", "some words": "not a manifest", "a: [": "not a manifest",
		"\x00\x01": "not a manifest", "replicas: 1": "lacks its apiVersion", object + "---\nkind: Pod": "object 2 of",
	} {
		g.Expect(read("driver.yaml", text)).To(testkit.FailSaying(says), "%q", text)
	}
	g.Expect(read("install.sh", "")).To(testkit.FailSaying("is empty"))
	for _, text := range []string{
		object, "\ufeff# ours\r\n---\r\n" + strings.ReplaceAll(object, "\n", "\r\n") + "---\r\n", `{"apiVersion": "v1", "kind": "List"}`,
		"\xff\xfe" + strings.Join(strings.Split(object, ""), "\x00") + "\x00",
	} {
		g.Expect(read("driver.yaml", text)).To(Succeed(), "%q", text)
	}
}
