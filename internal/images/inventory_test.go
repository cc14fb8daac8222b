package images

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	. "github.com/onsi/gomega"
)

// slowImage calls wait before it gives its layers.
type slowImage struct {
	v1.Image
	wait func()
}

func (s *slowImage) Layers() ([]v1.Layer, error) {
	s.wait()
	return s.Image.Layers()
}

func TestAnInterruptedSaveReturnsBeforeTheWriterAndLeavesNoFile(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	all := map[name.Reference]v1.Image{
		name.MustParseReference("claimcheck.invalid/slow:1"): &slowImage{empty.Image, func() { interrupt(); <-t.Context().Done() }},
	}
	ended := make(chan error, 1)
	go func() { ended <- writeAll(ctx, filepath.Join(dir, "images.tar"), all) }()
	g.Eventually(ended, "30s").Should(Receive(MatchError(context.Canceled)))
	g.Expect(os.ReadDir(dir)).To(BeEmpty())
}
