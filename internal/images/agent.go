package images

import (
	"context"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/internal/sys/buildinfo"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
)

// agent finds claimcheck as a static Linux binary for the engine's architecture:
// this very binary, the one that a release archive has beside it, or one built from its source.
func (b *Builder) agent(ctx context.Context) (string, error) {
	self, err := filepath.EvalSymlinks(b.Executable)
	if err != nil {
		return "", err
	}
	arch := b.Engine.Arch()
	sibling := filepath.Join(filepath.Dir(self), buildinfo.Program()+"-linux-"+arch)
	for _, candidate := range []string{self, sibling} {
		if isStaticLinux(candidate, arch) {
			return candidate, nil
		}
	}
	key, err := cache.FileKey(self)
	if err != nil {
		return "", err
	}
	dir, err := b.Cache.Entry(ctx, "agent", cache.Key(key, arch), func(dir, scratch string) error {
		return b.Log.Step("compiling claimcheck as a static Linux binary for the nodes", func() error {
			// A VM runs the specs, so another module's program is built whole, if the working folder is in that module.
			if main := buildinfo.OtherMain(); main != "" {
				return b.goBuild(ctx, "", filepath.Join(dir, "claimcheck"), main)
			}
			source, err := b.ownSource(ctx, scratch)
			if err != nil {
				return err
			}
			return b.goBuild(ctx, source, filepath.Join(dir, "claimcheck"), "./cmd/claimcheck")
		})
	})
	if err != nil && buildinfo.OtherMain() != "" {
		return "", fmt.Errorf("the nodes need %[1]s as a static linux/%[2]s binary. Run it from its module's folder, or build it with "+
			"CGO_ENABLED=0 GOOS=linux GOARCH=%[2]s and put that at %[3]s: %[4]w", buildinfo.Program(), arch, sibling, err)
	}
	if err != nil {
		return "", fmt.Errorf("the nodes need claimcheck as a static linux/%s binary. Put the one from a release archive at %s, or install Go: %w", arch, sibling, err)
	}
	return filepath.Join(dir, "claimcheck"), nil
}

// ownSource finds the source that this binary was built from.
func (b *Builder) ownSource(ctx context.Context, scratch string) (string, error) {
	// `make build` leaves no paths in the binary, and puts it in the checkout's bin.
	_, thisFile, _, _ := runtime.Caller(0)
	for _, root := range []string{filepath.Join(thisFile, "..", "..", ".."), filepath.Join(b.Executable, "..", "..")} {
		if module, _ := os.ReadFile(filepath.Join(root, "go.mod")); filepath.IsAbs(root) && slices.Contains(strings.Fields(strings.SplitN(string(module), "\n", 2)[0]), buildinfo.Module) {
			return root, nil
		}
	}
	version := buildinfo.ModuleVersion()
	if version == "" {
		return "", fmt.Errorf("the source of this build of %s is unknown", buildinfo.Module)
	}
	return b.moduleDir(ctx, scratch, buildinfo.Module+"@"+version)
}

func isStaticLinux(path, arch string) bool {
	binary, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = binary.Close() }()
	machines := map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}
	needsLoader := slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	return binary.Machine == machines[arch] && !needsLoader
}
