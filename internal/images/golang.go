package images

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/proc"
)

// runGo runs the go command for the engine's platform, apart from any workspace that the user is in.
func (b *Builder) runGo(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := proc.Command(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GOWORK=off", "GOFLAGS=-buildvcs=false", "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+b.Engine.Arch())
	return proc.Output(cmd)
}

func (b *Builder) goBuild(ctx context.Context, dir, output, pattern string) error {
	_, err := b.runGo(ctx, dir, "build", "-trimpath", "-ldflags=-s -w", "-o", output, pattern)
	return err
}

func (b *Builder) pinnedKey(module string) string {
	return cache.Key(b.Engine.Arch(), embeddedText("recipes/"+module+".mod"), embeddedText("recipes/"+module+".sum"))
}

// pinnedTools builds the tools of an embedded module file, and returns their folder.
func (b *Builder) pinnedTools(ctx context.Context, module string) (string, error) {
	return b.Cache.Entry(ctx, module+"-bin", b.pinnedKey(module), func(dir, scratch string) error {
		if err := b.checkPackageTools(); err != nil {
			return err
		}
		for _, extension := range []string{".mod", ".sum"} {
			if err := os.WriteFile(filepath.Join(scratch, "go"+extension), []byte(embeddedText("recipes/"+module+extension)), 0o644); err != nil {
				return err
			}
		}
		return b.Log.Step("compiling "+module+", which takes minutes the first time", func() error {
			return b.goBuild(ctx, scratch, dir+string(filepath.Separator), "tool")
		})
	})
}

// moduleDir fetches a module's source, and returns its folder.
func (b *Builder) moduleDir(ctx context.Context, scratch, moduleAtVersion string) (string, error) {
	out, err := b.runGo(ctx, scratch, "mod", "download", "-json", moduleAtVersion)
	if err != nil {
		return "", err
	}
	var module struct{ Dir string }
	if err := json.Unmarshal([]byte(out), &module); err != nil {
		return "", fmt.Errorf("reading where %s is: %w", moduleAtVersion, err)
	}
	return module.Dir, nil
}
