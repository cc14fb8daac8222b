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

	"github.com/claimcheck/claimcheck/internal/cache"
)

const archiveName = "image.tar"

// Sidecar is one of the upstream CSI sidecars.
type Sidecar struct {
	Image
	Program string
	Version string
}

func (b *Builder) sidecars(ctx context.Context, source Source, set *Set) (err error) {
	for _, s := range []struct {
		into                   *Sidecar
		program, module, stock string
	}{
		{&set.Provisioner, "csi-provisioner", "external-provisioner", b.Stock.Provisioner},
		{&set.Resizer, "csi-resizer", "external-resizer", b.Stock.Resizer},
		{&set.Registrar, "csi-node-driver-registrar", "node-driver-registrar", b.Stock.Registrar},
	} {
		if source == Registry {
			*s.into, err = b.pullSidecar(ctx, s.program, s.stock)
		} else {
			*s.into, err = b.buildSidecar(ctx, s.program, s.module)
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
		remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithPlatform(v1.Platform{OS: "linux", Architecture: b.Engine.Arch()}),
	}
}

// pullSidecar fetches on the host, since a sealed node cannot.
func (b *Builder) pullSidecar(ctx context.Context, program, stock string) (Sidecar, error) {
	tag, err := name.NewTag(stock)
	if err != nil {
		return Sidecar{}, err
	}
	dir, err := b.Cache.Entry(ctx, program, cache.Key(stock, b.Engine.Arch()), func(dir, _ string) error {
		return b.Log.Step("pulling "+stock, func() error {
			image, err := remote.Image(tag, b.remoteOptions(ctx)...)
			if err != nil {
				return fmt.Errorf("pulling %s: %w\nIf this host has no registry, use --images packages", stock, err)
			}
			return saveImage(filepath.Join(dir, archiveName), stock, image)
		})
	})
	return Sidecar{Image{stock, filepath.Join(dir, archiveName)}, program, tag.TagStr()}, err
}

func (b *Builder) buildSidecar(ctx context.Context, program, module string) (Sidecar, error) {
	key := cache.Key(layout, b.pinnedKey("sidecars"), b.toolsKey(Packages))
	imageName := repository + program + ":" + key
	dir, err := b.Cache.Entry(ctx, program, key, func(dir, _ string) error {
		binaries, err := b.pinnedTools(ctx, "sidecars")
		if err != nil {
			return err
		}
		tools, err := b.tools(ctx, Packages)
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
