package images

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
)

// Release is what a running cluster needs to be upgraded to a version.
type Release struct {
	// Name is the exact version, such as v1.24.3.
	Name string
	// Programs are files for each node's /usr/bin.
	Programs []string
	// ControlPlane are the images for that node alone, and Everywhere those for each.
	ControlPlane, Everywhere []Image
}

// Release takes the programs and the images out of the version's node image. The source must not be config.AutoImages.
func (b *Builder) Release(ctx context.Context, source config.ImageSource, node Node) (release Release, err error) {
	image, err := b.node(ctx, source, node)
	if err != nil {
		return release, err
	}
	steps := recipe{from: image, script: embeddedText("recipes/release.sh"), asNode: true}
	dir, err := b.Cache.Entry(ctx, "release", cache.Key(image, steps.script, onePlatform), func(dir, scratch string) error {
		return b.Log.Step("taking Kubernetes "+node.Version.Minor+" out of its node image", func() error {
			if err := steps.run(ctx, scratch, func(container string) error {
				_, err := engine.Docker(ctx, "cp", container+":/out/.", dir)
				return err
			}); err != nil {
				return err
			}
			if err := dropIndexes(filepath.Join(dir, "images")); err != nil {
				return err
			}
			return b.packPrograms(ctx, dir)
		})
	})
	if err != nil {
		return release, err
	}
	release, err = readRelease(dir)
	return release, errors.Join(err, b.Cache.Prune("release", 7*24*time.Hour))
}

func readRelease(dir string) (release Release, err error) {
	name, err := os.ReadFile(filepath.Join(dir, "version"))
	release.Name = strings.TrimSpace(string(name))
	in := func(folder string) (paths []string) {
		entries, readErr := os.ReadDir(filepath.Join(dir, folder))
		err = errors.Join(err, readErr)
		for _, entry := range entries {
			paths = append(paths, filepath.Join(dir, folder, entry.Name()))
		}
		return paths
	}
	release.Programs = in("bin")
	for _, archive := range in("images") {
		if image := (Image{strings.TrimSuffix(filepath.Base(archive), ".tar"), archive}); strings.HasPrefix(image.Name, "kube-") && image.Name != "kube-proxy" {
			release.ControlPlane = append(release.ControlPlane, image)
		} else {
			release.Everywhere = append(release.Everywhere, image)
		}
	}
	return release, err
}

// packPrograms makes the images of a node from packages, for which the recipe has left programs.
func (b *Builder) packPrograms(ctx context.Context, dir string) error {
	programs := filepath.Join(dir, "programs")
	if _, err := os.Stat(programs); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	release, err := readRelease(dir)
	if err != nil {
		return err
	}
	wanted, err := b.kubeadmImages(ctx, release.Name, programs)
	for _, image := range wanted {
		if image.programName == pauseProgram {
			// Nodes keep their own for pods. kubeadm runs this one as a job, to see that the cluster works.
			image.entrypoint = []string{"/bin/true"}
		}
		if image.programName != "etcd" {
			err = errors.Join(err, image.save(filepath.Join(dir, "images", image.programName+".tar"), b.Engine.Arch()))
		}
	}
	return errors.Join(err, os.RemoveAll(programs))
}
