// Package images provides the node image and the images that run in a cluster,
// from a registry or from packages, and caches them by content.
package images

import (
	"context"
	"embed"
	"net/http"
	"os"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/versions/stock"
)

// repository holds the images that claimcheck makes. The .invalid domain never
// resolves, so none of them can be pulled or pushed by mistake.
const repository = "claimcheck.invalid/"

// IsOwn reports whether claimcheck has made an image, and so gives it to the nodes by itself.
func IsOwn(reference string) bool { return strings.HasPrefix(reference, repository) }

// layout is part of every cache key. Raise it when Go code, rather than a recipe, changes what goes into an image.
const layout = "1"

// Module files are named *.mod here, because go:embed and module zips leave out a folder with a go.mod.
//
//go:embed recipes node vm
var embedded embed.FS

func embeddedText(path string) string {
	text, err := embedded.ReadFile(path)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// Builder makes images. It is safe for concurrent use.
type Builder struct {
	Cache  cache.Dir
	Engine engine.Info
	// Registry, if set, takes the place of every public one.
	Registry string
	Log      progress.Log
	// Executable is the claimcheck binary that the driver's image is made from.
	Executable string

	// transport takes the network's place in tests.
	transport http.RoundTripper
	probe     sync.Once
	probeErr  error
}

func (b *Builder) stock(image string) string { return stock.From(b.Registry, image) }

// Image is an image that is loaded into the nodes.
type Image struct {
	Name    string
	Archive string
}

// Set is all that one cluster needs.
type Set struct {
	Source config.ImageSource
	// Node is an image in the engine.
	Node            string
	NodeHasSidecars bool
	// Agent is claimcheck as a static Linux binary.
	Agent string
	// Driver holds the reference driver and the NFS server; Workload is BusyBox. Recycler stands in for the controller manager's image.
	Driver, Workload, Recycler      Image
	Provisioner, Resizer, Registrar Sidecar
	Snapshotter, SnapshotController Sidecar
}

// Sidecars lists the five.
func (s Set) Sidecars() []Sidecar {
	return []Sidecar{s.Provisioner, s.Resizer, s.Registrar, s.Snapshotter, s.SnapshotController}
}

// Archives points at every image that is a file.
func (s *Set) Archives() []*Image {
	return []*Image{&s.Driver, &s.Workload, &s.Recycler,
		&s.Provisioner.Image, &s.Resizer.Image, &s.Registrar.Image, &s.Snapshotter.Image, &s.SnapshotController.Image}
}

// ToLoad lists the images that a new node lacks, with or without the reference driver's controller.
func (s Set) ToLoad(controller bool) []Image {
	lacking := []Image{s.Workload, s.Recycler, s.Driver}
	for _, sidecar := range s.Sidecars() {
		if !s.NodeHasSidecars && (controller || sidecar == s.Registrar) {
			lacking = append(lacking, sidecar.Image)
		}
	}
	return lacking
}

// Prepare builds or fetches whatever is not in the cache. The source must not be config.AutoImages.
func (b *Builder) Prepare(ctx context.Context, source config.ImageSource, node Node) (Set, error) {
	set := Set{Source: source, NodeHasSidecars: source == config.FromPackages && node.Custom == ""}
	// Each of the three waits on something else: the package mirror, the disk and the compiler.
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		set.Node, err = b.node(ctx, source, node)
		return err
	})
	group.Go(func() (err error) {
		if set.Agent, err = b.agent(ctx); err != nil {
			return err
		}
		return b.ownImages(ctx, &set)
	})
	group.Go(func() error { return b.sidecars(ctx, source, &set) })
	err := group.Wait()
	return set, err
}

// NewBuilder is the first thing to touch the engine, so arguments are checked before it.
func NewBuilder(ctx context.Context, registry string, log progress.Log) (builder *Builder, err error) {
	builder = &Builder{Registry: registry, Log: log}
	if builder.Engine, err = engine.Inspect(ctx); err != nil {
		return nil, err
	}
	if builder.Cache, err = cache.Default(); err != nil {
		return nil, err
	}
	builder.Executable, err = os.Executable()
	return builder, err
}
