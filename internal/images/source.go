package images

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/claimcheck/claimcheck/internal/images/stock"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const probeTimeout = 4 * time.Second

// Source is where images come from.
type Source string

// The sources.
const (
	Auto     Source = "auto"
	Registry Source = "registry"
	Packages Source = "packages"
)

// ParseSource reads the value of --images.
func ParseSource(text string) (Source, error) {
	switch source := Source(text); source {
	case Auto, Registry, Packages:
		return source, nil
	}
	return "", fmt.Errorf("unknown image source %q; choose auto, registry or packages", text)
}

// UnavailableError says why a version cannot run on this host.
type UnavailableError struct{ Reason string }

func (e UnavailableError) Error() string { return e.Reason }

// Node says which node image a cluster starts from.
type Node struct {
	Version versions.Version
	// Custom is an image of the user's own, which takes the place of the version's.
	Custom string
	// CustomID is what that name stood for when the run began.
	CustomID string
	// Open leaves out the network seal.
	Open bool
}

// Choose settles the source for a node, and says why. It answers within seconds.
func (b *Builder) Choose(ctx context.Context, wanted Source, node Node) (Source, string, error) {
	v := node.Version
	packaged := v.Packaged != "" || node.Custom != ""
	unpackaged := fmt.Sprintf("conda-forge has no build of Kubernetes %s, so it runs only from kind's stock image", v.Minor)
	switch {
	case wanted == Packages && !packaged:
		return "", "", UnavailableError{unpackaged + ", which needs a registry (--images registry)"}
	case wanted != Auto:
		return wanted, "as asked", nil
	case b.Registry != "":
		return Registry, "--image-registry names one", nil
	case node.Custom == "" && engine.HasImage(ctx, b.stockNode(v).withAdditions(false).tag()):
		return Registry, "the stock node image is already here", nil
	case node.Custom == "" && packaged && engine.HasImage(ctx, b.packagedNode(v).withAdditions(false).tag()):
		return Packages, "the node image is already built", nil
	}
	unreachable := b.probeRegistries(ctx)
	switch {
	case ctx.Err() != nil:
		return "", "", ctx.Err()
	case unreachable == nil:
		return Registry, "the registries answer", nil
	case !packaged:
		return "", "", UnavailableError{fmt.Sprintf("%s, and %v", unpackaged, unreachable)}
	}
	return Packages, unreachable.Error(), nil
}

// probeRegistries asks for one image from each registry, once for all versions.
func (b *Builder) probeRegistries(ctx context.Context) error {
	b.probe.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		for _, image := range []string{b.stock(stock.Debian), b.stock(stock.Provisioner)} {
			reference, err := name.ParseReference(image)
			if err != nil {
				b.probeErr = err
				return
			}
			options := append(b.remoteOptions(ctx), remote.WithRetryBackoff(remote.Backoff{Steps: 1}))
			if _, err := remote.Head(reference, options...); err != nil {
				b.probeErr = fmt.Errorf("the registry %s cannot be reached or does not serve the pinned images", reference.Context().RegistryStr())
				return
			}
		}
	})
	return b.probeErr
}

// Check says what this host lacks to make images from the source.
func (b *Builder) Check(ctx context.Context, source Source) error {
	if source == Registry {
		return b.probeRegistries(ctx)
	}
	return b.checkPackageTools()
}

func (b *Builder) checkPackageTools() error {
	if runtime.GOOS != "linux" || runtime.GOARCH != b.Engine.Arch() {
		return errors.New("building images from packages needs a Linux host of the engine's architecture; use --images registry")
	}
	var missing []string
	for _, tool := range []struct{ name, fix string }{
		{"mmdebstrap", "apt-get install mmdebstrap debian-archive-keyring"},
		{"micromamba", "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"},
		{"go", "https://go.dev/doc/install"},
	} {
		if _, err := exec.LookPath(tool.name); err != nil {
			missing = append(missing, fmt.Sprintf("%s (%s)", tool.name, tool.fix))
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("building images from packages needs %s. Install that, or use --images registry", strings.Join(missing, " and "))
	}
	return nil
}
