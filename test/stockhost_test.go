//go:build cluster && hosts && linux

package test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// The servers of a stockHost, which has no other network.
const stockMirror, debianProxy = "127.0.0.1:5000", "127.0.0.1:3128"

// stockHost is a host as users have it: with a recent Docker, a registry and no CLAIMCHECK_IMAGES. These words come before each command on it.
type stockHost []string

func (h stockHost) command(words ...string) []string { return slices.Concat(h, words) }

func (h stockHost) claimcheck(t *testing.T, args ...string) *process {
	t.Helper()
	return start(t, append(h.command(binary), args...)...)
}

// withTheMirror leaves the source of images to claimcheck's own choice.
func withTheMirror(t *testing.T, h stockHost) stockHost {
	// An empty variable counts as none.
	t.Setenv("CLAIMCHECK_IMAGES", "")
	return h.command("CLAIMCHECK_IMAGE_REGISTRY=" + stockMirror)
}

// recentEngine is the folder with the programs of Docker 27 or later, and of containerd 2.
func recentEngine(t *testing.T) string {
	programs := os.Getenv("ENGINE")
	if programs == "" {
		t.Skip("needs ENGINE, a folder with the programs of Docker and containerd; see docs/hosts.md")
	}
	g := NewWithT(t)
	g.Expect(programs).To(Satisfy(filepath.IsAbs))
	g.Expect(tool(t, programs+"/dockerd", "--version")).To(MatchRegexp(`version (2[7-9]|[3-9]\d)\.`))
	g.Expect(tool(t, programs+"/containerd", "--version")).To(MatchRegexp(` v?2\.\d+\.`))
	return programs
}

func newBuilder(t *testing.T) *images.Builder {
	return must(images.NewBuilder(t.Context(), "", progress.New(t.Output())))
}

// standIns is the OCI layout with the stand-ins for the public images of these minor versions.
func standIns(t *testing.T, minors ...string) string {
	var wanted []versions.Version
	for _, minor := range minors {
		wanted = append(wanted, must(versions.Parse(minor)))
	}
	return must(newBuilder(t).StockLike(t.Context(), recentEngine(t), wanted...))
}

// serveLayout is a registry for an OCI layout. Unlike one that is pushed to, it need not read a gigabyte first.
func serveLayout(dir string) http.HandlerFunc {
	route := regexp.MustCompile(`^/v2/(.+)/(manifests|blobs)/([^/]+)$`)
	tagged := map[string]string{}
	for _, image := range must(must(layout.ImageIndexFromPath(dir)).IndexManifest()).Manifests {
		tagged[image.Annotations[images.StockName]] = image.Digest.String()
	}
	return func(w http.ResponseWriter, r *http.Request) {
		asked := route.FindStringSubmatch(r.URL.Path)
		if asked == nil {
			if r.URL.Path != "/v2/" {
				http.NotFound(w, r)
			}
			return
		}
		digest, err := v1.NewHash(cmp.Or(tagged[asked[1]+":"+asked[3]], asked[3]))
		if err != nil {
			http.NotFound(w, r)
			return
		}
		file := filepath.Join(dir, "blobs", digest.Algorithm, digest.Hex)
		if asked[2] == "manifests" {
			var manifest v1.Descriptor
			text, _ := os.ReadFile(file)
			_ = json.Unmarshal(text, &manifest)
			w.Header().Set("Content-Type", string(manifest.MediaType))
		}
		w.Header().Set("Docker-Content-Digest", digest.String())
		http.ServeFile(w, r, file)
	}
}

// passToDebian lets apt reach its mirror, and nothing else.
func passToDebian(w http.ResponseWriter, r *http.Request) {
	if !strings.HasSuffix(r.URL.Hostname(), ".debian.org") {
		http.Error(w, "only Debian's mirror can be reached", http.StatusForbidden)
		return
	}
	(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}}).ServeHTTP(w, r)
}

// engineFlags choose the image store, and an MTU as behind a VPN.
func engineFlags(containerdStore bool) []string {
	return []string{"--mtu=1380", fmt.Sprintf("--feature=containerd-snapshotter=%t", containerdStore)}
}

func (h stockHost) expectStore(t *testing.T, containerdStore bool) {
	NewWithT(t).Expect(strings.Contains(tool(t, h.command("docker", "info")...), "io.containerd.snapshotter")).To(Equal(containerdStore))
}

// startStockHost runs a recent engine in a network namespace of its own.
func startStockHost(t *testing.T, containerdStore bool, cacheHome string, minors ...string) stockHost {
	programs, namespace := recentEngine(t), newNamespace(t)
	serveIn(t, namespace, stockMirror, serveLayout(standIns(t, minors...)))
	serveIn(t, namespace, debianProxy, passToDebian)
	h := stockHost(startEngineFrom(t, namespace, programs+":"+os.Getenv("PATH"), engineFlags(containerdStore)...))
	h.expectStore(t, containerdStore)
	return withTheMirror(t, h.command("http_proxy=http://"+debianProxy, "XDG_CACHE_HOME="+cacheHome, "GOCACHE="+tool(t, "go", "env", "GOCACHE")))
}
