package kind

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/install"
	"github.com/claimcheck/claimcheck/internal/provider"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const imagesAtOnce = 4

// parcel is all that goes into the clusters of one version.
type parcel struct {
	Set images.Set
	// Driver and Steps are the user's driver. Images are those of --load-image, and those that the steps name.
	Driver *install.Source
	Steps  install.Steps
	Images []images.Image
}

// pack builds what is missing.
func (p *Provider) pack(ctx context.Context, request provider.Request) (parcel, error) {
	if p.parcel != nil {
		return *p.parcel, nil
	}
	node := request.Node
	node.Open = p.settings.OpenNetwork
	source, why, err := p.Images.Choose(ctx, p.settings.Images, node)
	if err != nil {
		return parcel{}, err
	}
	request.Log.Say(fmt.Sprintf("images: %s (%s)", source, why))
	set, err := p.Images.Prepare(ctx, source, node)
	if err != nil {
		return parcel{}, err
	}
	packed, err := p.gather(ctx, p.driver, node.Version, request.Log)
	packed.Set, packed.Driver = set, p.driver
	return packed, err
}

// gather reads the user's driver for a version, and gets its images. It names all that cannot be had.
func (p *Provider) gather(ctx context.Context, driver *install.Source, version versions.Version, log progress.Log) (found parcel, err error) {
	if found.Images = slices.Clone(p.loaded); driver == nil {
		return found, nil
	}
	if found.Steps, err = driver.For(version); err != nil {
		return found, err
	}
	run, mentioned := found.Steps.Images()
	wanted := slices.Concat(run, mentioned)
	obtained, failures := make([]images.Image, len(wanted)), make([]error, len(wanted))
	// With an open network the nodes pull for themselves, and images from packages are for a host with no registry.
	pull := !p.settings.OpenNetwork && (p.settings.Images != config.FromPackages || p.settings.Registry != "")
	var group errgroup.Group
	group.SetLimit(imagesAtOnce)
	for i, reference := range wanted {
		group.Go(func() error {
			obtained[i], failures[i] = p.Images.Obtain(ctx, reference, pull && !images.IsOwn(reference))
			return nil
		})
	}
	_ = group.Wait()
	var missing []string
	loaded := map[string]string{}
	for i, reference := range wanted {
		switch {
		case failures[i] == nil:
			if loaded[reference] = obtained[i].Name; !slices.Contains(found.Images, obtained[i]) {
				found.Images = append(found.Images, obtained[i])
			}
		case p.settings.OpenNetwork || images.IsOwn(reference):
		case i < len(run):
			missing = append(missing, reference+": "+results.Brief(failures[i].Error()))
		default:
			log.Say(fmt.Sprintf("warning: the driver may start pods with %s, which cannot be had: %s", reference, results.Brief(failures[i].Error())))
		}
	}
	if len(missing) > 0 {
		return found, fmt.Errorf("the driver needs images that cannot be had; build or pull them under these names:\n  %s", strings.Join(missing, "\n  "))
	}
	found.Steps.UseLoaded(loaded)
	return found, nil
}
