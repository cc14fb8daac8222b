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

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/internal/versions/stock"
)

const probeTimeout = 4 * time.Second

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
func (b *Builder) Choose(ctx context.Context, wanted config.ImageSource, node Node) (config.ImageSource, string, error) {
	v := node.Version
	packaged := v.Packaged != "" || node.Custom != ""
	unpackaged := fmt.Sprintf("conda-forge has no build of Kubernetes %s, so it runs only from kind's stock image", v.Minor)
	switch {
	case wanted == config.FromPackages && !packaged:
		return "", "", UnavailableError{unpackaged + ", which needs a registry (--images registry)"}
	case wanted != config.AutoImages:
		return wanted, "as asked", nil
	case b.Registry != "":
		return config.FromRegistry, "--image-registry names one", nil
	case node.Custom == "" && engine.HasImage(ctx, b.stockNode(v).withAdditions(false).tag()):
		return config.FromRegistry, "the stock node image is already here", nil
	case node.Custom == "" && packaged && engine.HasImage(ctx, b.packagedNode(v).withAdditions(false).tag()):
		return config.FromPackages, "the node image is already built", nil
	}
	unreachable := b.probeRegistries(ctx)
	switch {
	case ctx.Err() != nil:
		return "", "", ctx.Err()
	case unreachable == nil:
		return config.FromRegistry, "the registries answer", nil
	case !packaged:
		return "", "", UnavailableError{fmt.Sprintf("%s, and %v", unpackaged, unreachable)}
	}
	return config.FromPackages, unreachable.Error(), nil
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
func (b *Builder) Check(ctx context.Context, source config.ImageSource) error {
	if source == config.FromRegistry {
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
