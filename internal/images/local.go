package images

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/claimcheck/claimcheck/internal/cache"
	"github.com/claimcheck/claimcheck/internal/engine"
)

// Local takes an image out of the engine. Its archive's path follows from its content.
func (b *Builder) Local(ctx context.Context, name string) (Image, error) {
	id, err := engine.Docker(ctx, "image", "inspect", "--format={{.Id}}", "--", name)
	if err != nil {
		return Image{}, fmt.Errorf("the engine has no image %s; build or pull it first", name)
	}
	dir, err := b.Cache.Entry(ctx, "local", cache.Key(name, id), func(dir, _ string) error {
		return b.Log.Step("exporting "+name, func() error {
			_, err := engine.Docker(ctx, "save", "--output", filepath.Join(dir, archiveName), "--", name)
			return err
		})
	})
	if err != nil {
		return Image{}, err
	}
	return Image{name, filepath.Join(dir, archiveName)}, b.Cache.Prune("local", 24*time.Hour)
}
