package images

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/renameio/v2"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/versions/stock"
)

// Names lists the images that a cluster takes from a registry, or with config.FromPackages those that are built for it. It builds none.
func (b *Builder) Names(ctx context.Context, source config.ImageSource, node Node) ([]string, error) {
	if source == config.FromRegistry {
		names := []string{b.stock(node.Version.Stock), b.stock(stock.Debian)}
		for _, sidecar := range sidecarSources {
			names = append(names, b.stock(sidecar.stock))
		}
		return names, nil
	}
	agent, err := b.agent(ctx)
	if err != nil {
		return nil, err
	}
	set := Set{Source: source, Agent: agent}
	_, err = b.nameOwnImages(&set)
	names := []string{b.nodeImage(source, node).tag(), set.Driver.Name, set.Workload.Name, set.Recycler.Name}
	for _, sidecar := range sidecarSources {
		names = append(names, repository+sidecar.program+":"+b.sidecarsKey())
	}
	return names, err
}

// Build makes all of a cluster's images from packages, and returns their archives.
func (b *Builder) Build(ctx context.Context, node Node) ([]Image, error) {
	set, err := b.Prepare(ctx, config.FromPackages, node)
	if err != nil {
		return nil, err
	}
	nodeImage, err := b.Local(ctx, set.Node)
	built := []Image{nodeImage}
	for _, image := range set.Archives() {
		built = append(built, *image)
	}
	return built, err
}

// Save writes one archive, as `docker load` takes it. An image that is not among the built ones is fetched from its registry.
func (b *Builder) Save(ctx context.Context, path string, names []string, built []Image) error {
	all := map[name.Reference]v1.Image{}
	for _, reference := range names {
		tag, err := name.NewTag(stock.WithoutDigest(reference))
		if err != nil {
			return err
		}
		if all[tag], err = b.open(ctx, reference, built); err != nil {
			return fmt.Errorf("reading %s: %w", reference, err)
		}
	}
	return writeAll(ctx, path, all)
}

func writeAll(ctx context.Context, path string, all map[name.Reference]v1.Image) error {
	archive, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o644), renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return err
	}
	defer func() { _ = archive.Cleanup() }()
	// The writer takes no context, and compresses for minutes before its first write. Left behind, it stops at the closed file.
	written := make(chan error, 1)
	go func() { written <- tarball.MultiRefWrite(all, archive) }()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case err := <-written:
		if err != nil {
			return err
		}
		return archive.CloseAtomicallyReplace()
	}
}

func (b *Builder) open(ctx context.Context, reference string, built []Image) (v1.Image, error) {
	if i := slices.IndexFunc(built, func(image Image) bool { return image.Name == reference }); i >= 0 {
		return tarball.ImageFromPath(built[i].Archive, nil)
	}
	parsed, err := name.ParseReference(reference)
	if err != nil {
		return nil, err
	}
	return remote.Image(parsed, b.remoteOptions(ctx)...)
}

// AnyDebian names a Debian image that an earlier run has left in the engine, or is empty.
func AnyDebian(ctx context.Context) string {
	found, _ := engine.Docker(ctx, "images", "--format={{.ID}}", repository+"debian")
	first, _, _ := strings.Cut(found, "\n")
	return first
}
