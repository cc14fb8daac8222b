package images

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/proc"
	"github.com/claimcheck/claimcheck/internal/versions/stock"
)

const debianSuite = "bookworm"

// The root file systems that recipes/tools.sh makes.
const (
	workloadRootfs = "workload.tar"
	recyclerRootfs = "recycler.tar"
	systemRootfs   = "system.tar"
	driverRootfs   = "driver.tar"
)

// debian is the minimal system in which the recipes install packages.
func (b *Builder) debian(source config.ImageSource) engineImage {
	if source == config.FromRegistry {
		return b.pulled("debian", b.stock(stock.Debian))
	}
	return engineImage{name: "debian", key: cache.Key(layout, debianSuite, b.Engine.Arch()), what: "bootstrapping Debian " + debianSuite,
		make: func(ctx context.Context, image engineImage, scratch string) error {
			if err := b.checkPackageTools(); err != nil {
				return err
			}
			mode := "auto"
			if os.Geteuid() == 0 {
				// Root's default mode mounts /dev and /proc where an interrupt could leave them.
				mode = "unshare"
			}
			rootfs := filepath.Join(scratch, "debian.tar")
			if _, err := proc.Output(proc.Command(ctx, "mmdebstrap", "--mode="+mode, "--variant=minbase",
				"--dpkgopt=force-unsafe-io", "--dpkgopt=path-exclude=/usr/share/man/*", "--dpkgopt=path-exclude=/usr/share/locale/*",
				debianSuite, rootfs)); err != nil {
				return err
			}
			_, err := engine.Docker(ctx, "import", rootfs, image.tag())
			return err
		}}
}

func (b *Builder) toolsKey(source config.ImageSource) string {
	return b.debianKey(source, embeddedText("recipes/tools.sh"))
}

// debianKey digests a recipe that installs packages.
func (b *Builder) debianKey(source config.ImageSource, script string) string {
	return cache.Key(b.debian(source).key, b.Engine.Arch(), embeddedText("recipes/apt.sh"), script)
}

// tools returns the folder that holds the root file systems.
func (b *Builder) tools(ctx context.Context, source config.ImageSource) (string, error) {
	return b.debianOutput(ctx, source, "tools", b.toolsKey(source), "installing the storage tools", recipe{script: embeddedText("recipes/tools.sh")})
}

// debianOutput follows a recipe in Debian, and caches what it leaves in /out.
func (b *Builder) debianOutput(ctx context.Context, source config.ImageSource, kind, key, what string, steps recipe) (string, error) {
	return b.Cache.Entry(ctx, kind, key, func(dir, scratch string) error {
		debian := b.debian(source)
		if err := b.ensure(ctx, debian); err != nil {
			return err
		}
		steps.from, steps.online = debian.tag(), true
		return b.Log.Step(what, func() error {
			return steps.run(ctx, scratch, func(container string) error {
				_, err := engine.Docker(ctx, "cp", container+":/out/.", dir)
				return err
			})
		})
	})
}

// nameOwnImages names the images that no registry has, and returns the key of their cache entry.
func (b *Builder) nameOwnImages(set *Set) (string, error) {
	agentKey, err := cache.FileKey(set.Agent)
	tools := b.toolsKey(set.Source)
	key := cache.Key(layout, tools, agentKey)
	set.Driver.Name, set.Workload.Name, set.Recycler.Name = repository+"driver:"+key, repository+"workload:"+tools, repository+"recycler:"+tools
	return key, err
}

func (b *Builder) ownImages(ctx context.Context, set *Set) error {
	key, err := b.nameOwnImages(set)
	if err != nil {
		return err
	}
	own := map[string]*Image{driverRootfs: &set.Driver, workloadRootfs: &set.Workload, recyclerRootfs: &set.Recycler}
	dir, err := b.Cache.Entry(ctx, "driver", key, func(dir, _ string) error {
		tools, err := b.tools(ctx, set.Source)
		if err != nil {
			return err
		}
		return b.Log.Step("building the driver's image", func() error {
			for rootfs, image := range own {
				made := podImage{name: image.Name, rootfs: filepath.Join(tools, rootfs)}
				if rootfs == driverRootfs {
					made.program, made.programName = set.Agent, "claimcheck"
				}
				if err := made.save(filepath.Join(dir, rootfs), b.Engine.Arch()); err != nil {
					return err
				}
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	for rootfs, image := range own {
		image.Archive = filepath.Join(dir, rootfs)
	}
	// Every build of claimcheck has an image of its own, so these pile up.
	return b.Cache.Prune("driver", 24*time.Hour)
}
