package images

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/versions/stock"
)

const archiveName = "image.tar"

// Sidecar is one of the upstream CSI sidecars.
type Sidecar struct {
	Image
	Program string
	Version string
}

var sidecarSources = [...]struct{ program, module, stock string }{
	{"csi-provisioner", "external-provisioner", stock.Provisioner},
	{"csi-resizer", "external-resizer", stock.Resizer},
	{"csi-node-driver-registrar", "node-driver-registrar", stock.Registrar},
	{"csi-snapshotter", "external-snapshotter", stock.Snapshotter},
	{"snapshot-controller", "external-snapshotter", stock.SnapshotController},
}

func (b *Builder) sidecars(ctx context.Context, source config.ImageSource, set *Set) (err error) {
	for i, into := range [len(sidecarSources)]*Sidecar{&set.Provisioner, &set.Resizer, &set.Registrar, &set.Snapshotter, &set.SnapshotController} {
		if s := sidecarSources[i]; source == config.FromRegistry {
			*into, err = b.pullSidecar(ctx, s.program, b.stock(s.stock))
		} else {
			*into, err = b.buildSidecar(ctx, s.program, s.module)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *Builder) remoteOptions(ctx context.Context) []remote.Option {
	return []remote.Option{
		remote.WithContext(ctx),
		remote.WithTransport(b.roundTripper()),
		remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithPlatform(v1.Platform{OS: "linux", Architecture: b.Engine.Arch()}),
	}
}

// pullSidecar fetches on the host, since a sealed node cannot.
func (b *Builder) pullSidecar(ctx context.Context, program, reference string) (Sidecar, error) {
	tag, err := name.NewTag(reference)
	if err != nil {
		return Sidecar{}, err
	}
	dir, err := b.Cache.Entry(ctx, program, cache.Key(reference, b.Engine.Arch()), func(dir, _ string) error {
		return b.Log.Step("pulling "+reference, func() error {
			image, err := remote.Image(tag, b.remoteOptions(ctx)...)
			if err != nil {
				return b.pullFailed(fmt.Errorf("pulling %s: %w", reference, err))
			}
			return saveImage(filepath.Join(dir, archiveName), reference, image)
		})
	})
	return Sidecar{Image{reference, filepath.Join(dir, archiveName)}, program, tag.TagStr()}, err
}

func (b *Builder) sidecarsKey() string {
	return cache.Key(layout, fewerCollections, b.pinnedKey("sidecars"), b.toolsKey(config.FromPackages))
}

func (b *Builder) buildSidecar(ctx context.Context, program, module string) (Sidecar, error) {
	key := b.sidecarsKey()
	imageName := repository + program + ":" + key
	dir, err := b.Cache.Entry(ctx, program, key, func(dir, _ string) error {
		binaries, err := b.pinnedTools(ctx, "sidecars")
		if err != nil {
			return err
		}
		tools, err := b.tools(ctx, config.FromPackages)
		if err != nil {
			return err
		}
		image := podImage{name: imageName, rootfs: filepath.Join(tools, workloadRootfs),
			program: filepath.Join(binaries, program), programName: program, entrypoint: []string{path.Join(programDir, program)}}
		return image.save(filepath.Join(dir, archiveName), b.Engine.Arch())
	})
	return Sidecar{Image{imageName, filepath.Join(dir, archiveName)}, program, pinnedSidecarVersion(module)}, err
}

func pinnedSidecarVersion(module string) string {
	pin := regexp.MustCompile(`github\.com/kubernetes-csi/` + module + `(?:/v\d+)? (v\S+)`)
	return pin.FindStringSubmatch(embeddedText("recipes/sidecars.mod"))[1]
}
