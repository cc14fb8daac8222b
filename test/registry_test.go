//go:build cluster && linux

package test

import (
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/versions/stock"
)

// startRegistry serves on loopback, and returns its address.
func startRegistry(t *testing.T) (address string, handler http.Handler) {
	handler = registry.New(registry.Logger(log.New(io.Discard, "", 0)), registry.WithBlobHandler(registry.NewDiskBlobHandler(t.TempDir())))
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), handler
}

func push(t *testing.T, archive, image, as string) {
	t.Helper()
	NewWithT(t).Expect(remote.Write(must(name.ParseReference(as)), must(tarball.ImageFromPath(archive, new(must(name.NewTag(image))))))).To(Succeed())
}

// builtImages returns a way to find the name of an image from packages.
func builtImages(t *testing.T, flags ...string) (named func(part string) string) {
	names := strings.Fields(tool(t, append([]string{binary, "images"}, flags...)...))
	return func(part string) string { return withPart(t, names, part) }
}

func saveBuiltImages(t *testing.T) (archive string, named func(part string) string) {
	archive = filepath.Join(t.TempDir(), "images.tar")
	return archive, builtImages(t, "--save", archive)
}

func withPart(t *testing.T, names []string, part string) string {
	t.Helper()
	var found string
	NewWithT(t).Expect(names).To(ContainElement(ContainSubstring(part), &found))
	return found
}

// forgetNewImages removes, after the test, the tags that it added to the engine.
func forgetNewImages(t *testing.T) {
	tags := func() []string {
		return strings.Fields(tool(t, "docker", "images", "--format={{.Repository}}:{{.Tag}}"))
	}
	before := tags()
	t.Cleanup(func() {
		for _, tag := range tags() {
			if !slices.Contains(before, tag) && (strings.HasPrefix(tag, "claimcheck.invalid/") || strings.HasPrefix(tag, "127.0.0.1:")) {
				tool(t, "docker", "rmi", tag)
			}
		}
	})
}

// TestRegistry stocks a mirror with images from packages, under the stock images' names.
func TestRegistry(t *testing.T) {
	g := NewWithT(t)
	leavesNothing(t)
	archive, built := saveBuiltImages(t)
	forgetNewImages(t)
	mirror, _ := startRegistry(t)
	wanted := strings.Fields(tool(t, binary, "images", "--images=registry", "--image-registry", mirror))
	// A stock node has no seal yet, and has apt as Debian's image does.
	node := tool(t, "docker", "images", "--format={{.Repository}}:{{.Tag}}", "claimcheck.invalid/"+strings.TrimPrefix(strings.Split(built("/node-"), ":")[0], "claimcheck.invalid/node-"))
	debian := tool(t, "docker", "images", "--format={{.Repository}}:{{.Tag}}", "claimcheck.invalid/debian")
	for part, image := range map[string]string{"kindest/node": strings.Fields(node)[0], "library/debian": strings.Fields(debian)[0]} {
		tool(t, "docker", "tag", image, withPart(t, wanted, part))
		tool(t, "docker", "push", withPart(t, wanted, part))
		tool(t, "docker", "rmi", withPart(t, wanted, part))
	}
	for _, sidecar := range []string{"csi-provisioner", "csi-resizer", "csi-node-driver-registrar", "csi-snapshotter", "snapshot-controller"} {
		push(t, archive, built(sidecar), withPart(t, wanted, sidecar))
	}
	push(t, archive, built("workload"), withPart(t, wanted, "busybox"))
	saved := filepath.Join(t.TempDir(), "own.tar")
	tool(t, binary, "images", "--own-cluster", "--image-registry", mirror, "--save", saved)
	g.Expect(tool(t, "docker", "load", "--input", saved)).To(HaveSuffix(withPart(t, wanted, "busybox")))

	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	flags := []string{"run", "--images=auto", "--image-registry", mirror, "--spec=expansion/luks-filesystem,reclaim/nfs-recycle"}
	first := claimcheck(t, flags...)
	g.Expect(first.specs(0)).To(HaveEach(be(results.Passed)))
	g.Expect(first.exits(0)).To(And(ContainSubstring("images: registry"), ContainSubstring("pulling "+mirror+"/kindest/node"), ContainSubstring("adding the network seal")))
	g.Expect(first.result().Environment.ImageSource).To(Equal("registry"))
	g.Expect(claimcheck(t, flags...).exits(0)).NotTo(MatchRegexp("pulling|building|adding|compiling|installing the storage"))
}

func testPrivateRegistry(t *testing.T, c cluster) {
	const id, inNodes, password = "statefulset/first-run-creates-claim", "localhost:5000", "open-sesame"
	g, workload := NewWithT(t), c.description(t).WorkloadImage
	mirror, open := startRegistry(t)
	archive := filepath.Join(t.TempDir(), "workload.tar")
	tool(t, "sh", "-c", `docker exec "$0" ctr --namespace=k8s.io images export - "$1" >"$2"`, c.nodes()[0], workload, archive)
	push(t, archive, workload, stock.From(mirror, stock.Workload))
	var failedFirst atomic.Pointer[time.Time]
	for _, node := range c.nodes() {
		serveIn(t, networkOf(t, node), "127.0.0.1:5000", func(w http.ResponseWriter, r *http.Request) {
			if _, given, _ := r.BasicAuth(); given != password {
				w.Header().Set("WWW-Authenticate", `Basic realm="mirror"`)
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			// The first pull with the right password fails too, and has to be ridden out.
			failedFirst.CompareAndSwap(nil, new(time.Now()))
			if time.Since(*failedFirst.Load()) < 5*time.Second {
				http.NotFound(w, r)
				return
			}
			open.ServeHTTP(w, r)
		})
	}
	c.apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: mirror}, type: kubernetes.io/dockerconfigjson,
  stringData: {.dockerconfigjson: '{"auths": {%q: {"auth": %q}}}'}}`, inNodes, base64.StdEncoding.EncodeToString([]byte("gate:"+password))))

	foreign, flags := c.asVendors(t, c.description(t).Kubernetes), []string{referenceClass, "--image-registry", inNodes, "--spec", id}
	g.Expect(foreign.run(t, append(flags, "--timeout-scale=0.3")...).specs(2)).To(have(id, results.NotRun, "--image-pull-secret"))
	g.Expect(foreign.run(t, append(flags, "--image-pull-secret=default/mirror")...).specs(0)).To(HaveEach(be(results.Passed)))
}
