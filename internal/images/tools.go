package images

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/claimcheck/claimcheck/internal/cache"
	"github.com/claimcheck/claimcheck/internal/engine"
	"github.com/claimcheck/claimcheck/internal/proc"
)

const debianSuite = "bookworm"

// The root file systems that recipes/tools.sh makes.
const (
	workloadRootfs = "workload.tar"
	systemRootfs   = "system.tar"
	driverRootfs   = "driver.tar"
)

// debian is the minimal system in which the recipes install packages.
func (b *Builder) debian(source Source) engineImage {
	if source == Registry {
		return pulled("debian", b.Stock.Debian)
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

func (b *Builder) toolsKey(source Source) string {
	return cache.Key(b.debian(source).key, b.Engine.Arch(), embeddedText("recipes/apt.sh"), embeddedText("recipes/tools.sh"))
}

// tools returns the folder that holds the three root file systems.
func (b *Builder) tools(ctx context.Context, source Source) (string, error) {
	return b.Cache.Entry(ctx, "tools", b.toolsKey(source), func(dir, scratch string) error {
		debian := b.debian(source)
		if err := b.ensure(ctx, debian); err != nil {
			return err
		}
		return b.Log.Step("installing the storage tools", func() error {
			steps := recipe{from: debian.tag(), script: embeddedText("recipes/tools.sh"), online: true}
			return steps.run(ctx, scratch, func(container string) error {
				_, err := engine.Docker(ctx, "cp", container+":/out/.", dir)
				return err
			})
		})
	})
}

// ownImages makes the two images that no registry has.
func (b *Builder) ownImages(ctx context.Context, source Source, agent string) (driver, workload Image, err error) {
	agentKey, err := cache.FileKey(agent)
	if err != nil {
		return driver, workload, err
	}
	key := cache.Key(layout, b.toolsKey(source), agentKey)
	driver.Name, workload.Name = repository+"driver:"+key, repository+"workload:"+b.toolsKey(source)
	dir, err := b.Cache.Entry(ctx, "driver", key, func(dir, _ string) error {
		tools, err := b.tools(ctx, source)
		if err != nil {
			return err
		}
		return b.Log.Step("building the driver's image", func() error {
			busybox := podImage{name: workload.Name, rootfs: filepath.Join(tools, workloadRootfs)}
			if err := busybox.save(filepath.Join(dir, "workload.tar"), b.Engine.Arch()); err != nil {
				return err
			}
			withAgent := podImage{name: driver.Name, rootfs: filepath.Join(tools, driverRootfs), program: agent, programName: "claimcheck"}
			return withAgent.save(filepath.Join(dir, "driver.tar"), b.Engine.Arch())
		})
	})
	if err != nil {
		return driver, workload, err
	}
	driver.Archive, workload.Archive = filepath.Join(dir, "driver.tar"), filepath.Join(dir, "workload.tar")
	// Every build of claimcheck has an image of its own, so these pile up.
	return driver, workload, b.Cache.Prune("driver", 24*time.Hour)
}
