package images

import (
	"cmp"
	"errors"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// link answers for every registry after a delay, and sends nothing anywhere.
type link struct {
	delay time.Duration
	err   error
}

func (l link) RoundTrip(request *http.Request) (*http.Response, error) {
	select {
	case <-request.Context().Done():
		return nil, request.Context().Err()
	case <-time.After(l.delay):
	}
	if l.err != nil {
		return nil, l.err
	}
	digest, pinned := strings.CutPrefix(regexp.MustCompile(`sha256:\w+`).FindString(request.URL.Path), "sha256:")
	if !pinned {
		digest = strings.Repeat("0", 64)
	}
	answer := httptest.NewRecorder()
	answer.Header().Set("Content-Type", "application/vnd.oci.image.index.v1+json")
	answer.Header().Set("Content-Length", "1")
	answer.Header().Set("Docker-Content-Digest", "sha256:"+digest)
	response := answer.Result()
	response.Request = request
	return response, nil
}

// choose is --images auto on a host that has only these programs, and no image.
func choose(t *testing.T, over link, programs ...string) (source config.ImageSource, why string) {
	dir := t.TempDir()
	for _, variable := range []string{"PATH", "HOME", "DOCKER_CONFIG", "XDG_RUNTIME_DIR"} {
		t.Setenv(variable, dir)
	}
	for _, program := range programs {
		testkit.Write(t, dir, program, "#!/bin/sh\n")
	}
	synctest.Test(t, func(t *testing.T) {
		builder := Builder{Engine: engine.Info{Architecture: runtime.GOARCH}, transport: over}
		var err error
		source, why, err = builder.Choose(t.Context(), config.AutoImages, Node{Version: versions.All()[0]})
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
	})
	return source, why
}

func TestAutoBearsWithASlowLinkAndKeepsABrokenOnesError(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a choice")
	}
	for over, wanted := range map[link]struct {
		source config.ImageSource
		why    string
	}{
		{delay: 10 * time.Second}:                 {config.FromRegistry, "the registries answer"},
		{delay: time.Hour}:                        {config.FromPackages, "deadline exceeded"},
		{err: errors.New("an unknown authority")}: {config.FromPackages, "an unknown authority"},
	} {
		source, why := choose(t, over, "mmdebstrap", "micromamba", "go")
		NewWithT(t).Expect(string(source) + ": " + why).To(testkit.Say(string(wanted.source)+": ", wanted.why))
	}
}

func TestAutoNeverChoosesPackagesWhereTheyCannotBeBuilt(t *testing.T) {
	source, _ := choose(t, link{delay: time.Hour})
	NewWithT(t).Expect(source).To(Equal(config.FromRegistry))
	foreign := Builder{Engine: engine.Info{Architecture: "another"}}
	NewWithT(t).Expect(foreign.pullFailed(errors.New("no route"))).To(MatchError("no route"))
}

func TestTheStockSidecarsAreTheReleasesThatAreBuiltFromPackages(t *testing.T) {
	// The registrar's module has no major version in its path, so Go knows its releases only by their commits.
	releases := map[string]string{"v1.3.1-0.20261123145223-94d9281501c9": "v2.18.1"}
	for _, sidecar := range sidecarSources {
		pinned := pinnedSidecarVersion(sidecar.module)
		NewWithT(t).Expect(sidecar.stock).To(HaveSuffix(":" + cmp.Or(releases[pinned], pinned)))
	}
}
