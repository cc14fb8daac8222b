//go:build cluster && linux

package test

import (
	"path/filepath"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/buildinfo"
)

func expectMainJobPasses(t *testing.T, installed string) {
	t.Helper()
	leavesNothing(t)
	NewWithT(t).Expect(start(t, installed, "run").specs(0)).To(HaveKeyWithValue("expansion/luks-filesystem", be(results.Passed)))
}

func TestInstallFromAnArchive(t *testing.T) {
	dir := t.TempDir()
	tool(t, "make", "-C", checkout, "dist", "PLATFORMS=linux-"+runtime.GOARCH)
	tool(t, "sh", "-ec", `cd "$0"; sha256sum --check SHA256SUMS; tar -C "$1" -xf ./*.tar.gz`, filepath.Join(checkout, "dist"), dir)
	expectMainJobPasses(t, filepath.Join(dir, "claimcheck"))
}

// TestInstallWithGo takes the last commit, not the working tree.
func TestInstallWithGo(t *testing.T) {
	dir := t.TempDir()
	for name, value := range map[string]string{
		"GOBIN": dir, "GOPRIVATE": buildinfo.Module, "GOFLAGS": "", "CGO_ENABLED": "",
		"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "url.file://" + checkout + ".insteadOf", "GIT_CONFIG_VALUE_0": "https://" + buildinfo.Module,
		"GIT_ALLOW_PROTOCOL": "file",
	} {
		t.Setenv(name, value)
	}
	start(t, "go", "install", buildinfo.Module+"/cmd/claimcheck@"+tool(t, "git", "rev-parse", "HEAD")).exits(0)
	expectMainJobPasses(t, filepath.Join(dir, "claimcheck"))
}
