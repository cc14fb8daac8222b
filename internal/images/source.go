package images

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"golang.org/x/sync/errgroup"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/internal/versions/stock"
)

// probeTimeout is each registry's own, and has to do for a slow link. A host with no way out mostly fails at once.
const probeTimeout = 30 * time.Second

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

// Choose settles the source for a node, and says why.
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
	case !b.canBuildFromPackages():
		// With nothing to choose, a pull may take its time, and fails in its own words.
		return config.FromRegistry, "this host is not set up to build them from packages", nil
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
		var group errgroup.Group
		for _, image := range []string{stock.Debian, stock.Provisioner} {
			group.Go(func() error { return b.probeRegistry(ctx, b.stock(image)) })
		}
		b.probeErr = group.Wait()
	})
	return b.probeErr
}

func (b *Builder) probeRegistry(ctx context.Context, image string) error {
	reference, err := name.ParseReference(image)
	if err != nil {
		return err
	}
	registry := reference.Context().RegistryStr()
	// Outside the limit, since a credential helper may wait for its user.
	login, err := authn.Resolve(ctx, authn.DefaultKeychain, reference.Context())
	if err != nil {
		return fmt.Errorf("the login for the registry %s cannot be read from Docker's settings: %w", registry, err)
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if _, err := remote.Head(reference, remote.WithContext(ctx), remote.WithAuth(login), remote.WithTransport(b.roundTripper()), remote.WithRetryBackoff(remote.Backoff{Steps: 1})); err != nil {
		return fmt.Errorf("the registry %s does not serve %s: %w", registry, reference.Context().RepositoryStr(), err)
	}
	return nil
}

func (b *Builder) roundTripper() http.RoundTripper {
	return cmp.Or(b.transport, remote.DefaultTransport)
}

// pullFailed adds the way round a registry, on a host that has one.
func (b *Builder) pullFailed(err error) error {
	if !b.suitsPackages() {
		return err
	}
	return fmt.Errorf("%w\nIf this host has no registry, use --images packages", err)
}

func (b *Builder) suitsPackages() bool {
	return runtime.GOOS == "linux" && runtime.GOARCH == b.Engine.Arch()
}

// Check says what this host lacks to make images from the source.
func (b *Builder) Check(ctx context.Context, source config.ImageSource) error {
	if source == config.FromRegistry {
		return b.probeRegistries(ctx)
	}
	return b.checkPackageTools()
}

func (b *Builder) checkPackageTools() error {
	if !b.suitsPackages() {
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

func (b *Builder) canBuildFromPackages() bool { return b.checkPackageTools() == nil }
