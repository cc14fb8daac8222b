package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/install"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const imagesAtOnce = 4

// Installation is the user's driver, ready for a cluster of one version.
type Installation struct {
	Steps install.Steps
	// Images are those of --load-image, and those that the steps name.
	Images []images.Image
}

// Gather reads the user's driver for a version, and gets its images. It names all that cannot be had.
func (k Kind) Gather(ctx context.Context, version versions.Version, log progress.Log) (found Installation, err error) {
	if k.Gathered != nil {
		return *k.Gathered, nil
	}
	if found.Images = slices.Clone(k.Load); k.Driver == nil {
		return found, nil
	}
	if found.Steps, err = k.Driver.For(version); err != nil {
		return found, err
	}
	run, mentioned := found.Steps.Images()
	wanted := slices.Concat(run, mentioned)
	obtained, failures := make([]images.Image, len(wanted)), make([]error, len(wanted))
	// With an open network the nodes pull for themselves, and images from packages are for a host with no registry.
	pull := !k.Open && (k.Source != images.Packages || k.Options.Registry != "")
	var group errgroup.Group
	group.SetLimit(imagesAtOnce)
	for i, reference := range wanted {
		group.Go(func() error {
			obtained[i], failures[i] = k.Images.Obtain(ctx, reference, pull && !images.IsOwn(reference))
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
		case k.Open || images.IsOwn(reference):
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
