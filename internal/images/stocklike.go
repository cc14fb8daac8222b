//go:build hosts

package images

import (
	"archive/tar"
	"compress/gzip"
	"context"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	ocilayout "github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	kindversion "sigs.k8s.io/kind/pkg/cmd/kind/version"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/tarfile"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/internal/versions/stock"
)

// StockName annotates each image of StockLike with the name that it stands in for, without the registry.
const StockName = "org.opencontainers.image.ref.name"

//go:embed stocklike/node.sh
var stockLikeScript string

// StockLike is for `make test-hosts`. It makes, from packages, stand-ins for the public images of these versions, and
// returns their folder, which is an OCI layout. The nodes' containerd is that in the folder programs.
func (b *Builder) StockLike(ctx context.Context, programs string, wanted ...versions.Version) (string, error) {
	containerd, err := cache.FileKey(filepath.Join(programs, "containerd"))
	if err != nil {
		return "", err
	}
	inputs := []string{containerd, stockLikeScript}
	for _, v := range wanted {
		names, err := b.Names(ctx, config.FromRegistry, Node{Version: v})
		if err != nil {
			return "", err
		}
		inputs = append(append(inputs, names...), b.packagedNode(v).key)
	}
	return b.Cache.Entry(ctx, "stock-like", cache.Key(inputs...), func(dir, scratch string) error {
		s := standIns{Builder: b, scratch: scratch}
		if s.out, err = ocilayout.Write(dir, empty.Index); err != nil {
			return err
		}
		for _, v := range wanted {
			if err := s.addNode(ctx, v, programs); err != nil {
				return err
			}
		}
		return errors.Join(s.addDebian(ctx), s.addPodImages(ctx))
	})
}

// LendTools puts the storage tools into the cache of a host that has the stand-ins' registry, and no Debian mirror.
func (b *Builder) LendTools(ctx context.Context, to cache.Dir, registry string) error {
	tools, err := b.tools(ctx, config.FromPackages)
	if err != nil {
		return err
	}
	borrower := Builder{Engine: b.Engine, Registry: registry}
	_, err = to.Entry(ctx, "tools", borrower.toolsKey(config.FromRegistry), func(dir, _ string) error { return os.CopyFS(dir, os.DirFS(tools)) })
	return err
}

// RunnerLike is the VM's system with the programs that the workflows' steps expect of a runner.
func (b *Builder) RunnerLike(ctx context.Context) (string, error) {
	return b.machine(ctx, config.FromPackages, "apt_install git make perl\n"+embeddedText("recipes/vm.sh"))
}

type standIns struct {
	*Builder
	out     ocilayout.Path
	scratch string
}

// add makes an image of one layer. As a public image's does, its index also names a platform that no one here pulls.
func (s standIns) add(reference string, layer v1.Layer, settings v1.Config) error {
	settings.Env = append(settings.Env, "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
	var index v1.ImageIndex = empty.Index
	for _, arch := range []string{"s390x", s.Engine.Arch()} {
		image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"}, Config: settings})
		if err == nil {
			image, err = mutate.AppendLayers(image, layer)
		}
		if err != nil {
			return err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}}})
	}
	path := strings.TrimPrefix(stock.From("registry", reference), "registry/")
	return s.out.AppendIndex(index, ocilayout.WithAnnotations(map[string]string{StockName: path}))
}

// addSystem leaves the layer uncompressed, since an emulated host would take minutes to inflate it.
func (s standIns) addSystem(ctx context.Context, reference string, base engineImage, steps recipe, settings v1.Config) error {
	if err := s.ensure(ctx, base); err != nil {
		return err
	}
	steps.from = base.tag()
	rootfs := filepath.Join(s.scratch, "rootfs.tar")
	if err := steps.run(ctx, s.scratch, func(container string) error {
		_, err := engine.Docker(ctx, "export", "--output", rootfs, container)
		return err
	}); err != nil {
		return err
	}
	layer, err := newPlainLayer(rootfs)
	if err != nil {
		return err
	}
	return s.add(reference, layer, settings)
}

func (s standIns) addDebian(ctx context.Context) error {
	return s.addSystem(ctx, stock.Debian, s.debian(config.FromPackages), recipe{}, v1.Config{Cmd: []string{"bash"}})
}

func (s standIns) addNode(ctx context.Context, v versions.Version, programs string) error {
	kubernetes, err := s.fetchKubernetes(ctx, v, filepath.Join(s.scratch, v.Minor))
	if err != nil {
		return err
	}
	module, err := s.moduleDir(ctx, s.scratch, "sigs.k8s.io/kind@v"+kindversion.Version())
	if err != nil {
		return err
	}
	files := func(w *tar.Writer) error {
		for _, program := range []string{"containerd", "containerd-shim-runc-v2", "ctr"} {
			if err := tarfile.AddFile(w, "/build/engine/"+program, filepath.Join(programs, program), 0o755); err != nil {
				return err
			}
		}
		return errors.Join(addKindFiles(w, filepath.Join(module, "images/base/files")), s.addKubernetes(ctx, w, v, kubernetes, s.scratch))
	}
	script := export("KUBERNETES_VERSION", "v"+v.Packaged) + export("PAUSE_IMAGE", pauseImage) +
		export("HAS_RBD", strconv.FormatBool(v.Has(versions.RBDPlugin))) + stockLikeScript
	return s.addSystem(ctx, v.Stock, s.nodeBase(), recipe{files: files, script: script},
		v1.Config{Entrypoint: []string{"/usr/local/bin/entrypoint", "/sbin/init"}, Env: []string{"container=docker"}, StopSignal: "SIGRTMIN+3"})
}

// addPodImages adds BusyBox, and the sidecars, which like upstream's have one program and no shell.
func (s standIns) addPodImages(ctx context.Context) error {
	add := func(reference, rootfs string, entrypoint ...string) error {
		layer, err := tarball.LayerFromFile(rootfs, tarball.WithCompressionLevel(gzip.BestSpeed), tarball.WithCompressedCaching)
		if err != nil {
			return err
		}
		return s.add(reference, layer, v1.Config{Entrypoint: entrypoint})
	}
	binaries, err := s.pinnedTools(ctx, "sidecars")
	if err != nil {
		return err
	}
	for _, sidecar := range sidecarSources {
		rootfs := filepath.Join(s.scratch, sidecar.program+".tar")
		if err := tarfile.Create(rootfs, func(w *tar.Writer) error {
			return tarfile.AddFile(w, sidecar.program, filepath.Join(binaries, sidecar.program), 0o755)
		}); err != nil {
			return err
		}
		if err := add(sidecar.stock, rootfs, "/"+sidecar.program); err != nil {
			return err
		}
	}
	tools, err := s.tools(ctx, config.FromPackages)
	if err != nil {
		return err
	}
	return add(stock.Workload, filepath.Join(tools, workloadRootfs))
}
