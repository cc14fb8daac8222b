//go:build linux

package luks

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

// Headers need no kernel support, so this much of the dm-crypt backend runs anywhere.
func TestHeaders(t *testing.T) {
	if _, err := exec.LookPath("cryptsetup"); err != nil || os.Geteuid() != 0 {
		t.Skip("needs cryptsetup, and root for its lock directory")
	}
	for backend, offset := range map[Backend]string{dmCrypt{}: `offset: 4194304 \[bytes\]`, NewUserspace(""): `Payload offset:\s+8192`} {
		t.Run(backend.Name(), func(t *testing.T) {
			g := NewWithT(t)
			image := Image{Path: filepath.Join(t.TempDir(), "image")}
			g.Expect(os.WriteFile(image.Path, nil, 0o600)).To(Succeed())
			g.Expect(os.Truncate(image.Path, 68<<20)).To(Succeed())
			g.Expect(backend.Format(t.Context(), image, "two\nlines")).To(Succeed())
			g.Expect(Verify(t.Context(), image, "two\nlines")).To(Succeed())
			g.Expect(Verify(t.Context(), image, "two")).To(MatchError(ErrWrongPassphrase))
			g.Expect(exec.Command("cryptsetup", "luksDump", image.Path).Output()).To(MatchRegexp(offset))
		})
	}
}
