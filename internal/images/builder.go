// Package images provides the node image and the images that run in a cluster,
// from a registry or from packages, and caches them by content.
package images

import (
	"context"
	"embed"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/claimcheck/claimcheck/internal/cache"
	"github.com/claimcheck/claimcheck/internal/engine"
	"github.com/claimcheck/claimcheck/internal/progress"
)

// repository holds the images that claimcheck makes. The .invalid domain never
// resolves, so none of them can be pulled or pushed by mistake.
const repository = "claimcheck.invalid/"

// layout is part of every cache key. Raise it when Go code, rather than a recipe, changes what goes into an image.
const layout = "1"

// Module files are named *.mod here, because go:embed and module zips leave out a folder with a go.mod.
//
//go:embed recipes node
var embedded embed.FS

func embeddedText(path string) string {
	text, err := embedded.ReadFile(path)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// Stock names the public images that the registry source uses beside the version table's nodes.
type Stock struct {
	Debian, Provisioner, Resizer, Registrar string
}

// PinnedStock is the stock that this release of claimcheck was made for.
var PinnedStock = Stock{
	Debian:      "docker.io/library/debian:bookworm-20250520-slim@sha256:90522eeb7e5923ee2b871c639059537b30521272f10ca86fdbbbb2b75a8c40cd",
	Provisioner: "registry.k8s.io/sig-storage/csi-provisioner:v6.4.1",
	Resizer:     "registry.k8s.io/sig-storage/csi-resizer:v2.3.1",
	Registrar:   "registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.15.0",
}

// Builder makes images. It is safe for concurrent use.
type Builder struct {
	Cache  cache.Dir
	Engine engine.Info
	Stock  Stock
	Log    progress.Log
	// Executable is the claimcheck binary that the driver's image is made from.
	Executable string

	probe    sync.Once
	probeErr error
}

// Image is an image that is loaded into the nodes.
type Image struct {
	Name    string
	Archive string
}

// Set is all that one cluster needs.
type Set struct {
	Source Source
	// Node is an image in the engine.
	Node string
	// Agent is claimcheck as a static Linux binary.
	Agent string
	// Driver holds the reference driver and the NFS server; Workload is BusyBox.
	Driver, Workload                Image
	Provisioner, Resizer, Registrar Sidecar
}

// ForPods lists the images to load into each node.
func (s Set) ForPods() []Image {
	return []Image{s.Workload, s.Driver, s.Registrar.Image, s.Provisioner.Image, s.Resizer.Image}
}

// Prepare builds or fetches whatever is not in the cache. The source must not be Auto.
func (b *Builder) Prepare(ctx context.Context, source Source, node Node) (Set, error) {
	set := Set{Source: source}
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
		set.Driver, set.Workload, err = b.ownImages(ctx, source, set.Agent)
		return err
	})
	group.Go(func() error { return b.sidecars(ctx, source, &set) })
	err := group.Wait()
	return set, err
}
