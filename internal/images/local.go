package images

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
)

// Local takes an image out of the engine. Its archive's path follows from its content.
func (b *Builder) Local(ctx context.Context, name string) (Image, error) {
	id, err := engine.Docker(ctx, "image", "inspect", "--format={{.Id}}", "--", name)
	if err != nil {
		return Image{}, fmt.Errorf("the engine has no image %s; build or pull it first", name)
	}
	dir, err := b.Cache.Entry(ctx, "local", cache.Key(name, id, onePlatform), func(dir, _ string) error {
		return b.Log.Step("exporting "+name, func() error { return exportImage(ctx, name, filepath.Join(dir, archiveName)) })
	})
	if err != nil {
		return Image{}, err
	}
	return Image{name, filepath.Join(dir, archiveName)}, b.Cache.Prune("local", 24*time.Hour)
}

// loadedName is what Obtain calls an image. A node cannot be given one by its digest, so that becomes a tag.
func loadedName(reference string) string {
	untagged, digest, pinned := strings.Cut(reference, "@")
	tagAt := strings.LastIndex(untagged, ":")
	tagged := tagAt > strings.LastIndex(untagged, "/")
	switch {
	case pinned && tagged:
		untagged = untagged[:tagAt]
	case tagged:
		return reference
	case !pinned:
		return reference + ":latest"
	}
	return untagged + ":" + strings.ReplaceAll(digest, ":", "-")
}

// Obtain takes one of a driver's images from the engine if that has it, and otherwise, with pull, from its registry.
func (b *Builder) Obtain(ctx context.Context, reference string, pull bool) (Image, error) {
	loaded := loadedName(reference)
	if !strings.Contains(reference, "@") {
		reference = loaded
	}
	var image v1.Image
	var err error
	switch held := engine.HasImage(ctx, reference); {
	case held:
		var local Image
		if local, err = b.Local(ctx, reference); err != nil || reference == loaded {
			return local, err
		}
		image, err = tarball.ImageFromPath(local.Archive, nil)
	case pull:
		var source name.Reference
		if source, err = name.ParseReference(b.stock(reference)); err == nil {
			image, err = remote.Image(source, b.remoteOptions(ctx)...)
		}
	default:
		err = errors.New("the engine does not have it")
	}
	if err != nil {
		return Image{}, err
	}
	// By content, since a tag such as latest moves.
	digest, err := image.ConfigName()
	if err != nil {
		return Image{}, err
	}
	dir, err := b.Cache.Entry(ctx, "local", cache.Key(loaded, digest.String()), func(dir, _ string) error {
		return b.Log.Step("fetching "+reference, func() error { return saveImage(filepath.Join(dir, archiveName), loaded, image) })
	})
	return Image{loaded, filepath.Join(dir, archiveName)}, err
}
