package cluster

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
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
