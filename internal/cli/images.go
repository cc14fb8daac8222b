package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/internal/versions/stock"
)

type imagesOptions struct {
	settings   config.Settings
	kubernetes versionList
	save       string
	ownCluster bool
}

func newImagesCommand() *cobra.Command {
	o := imagesOptions{settings: config.Defaults()}
	cmd := &cobra.Command{
		Use: "images", Short: "List the images that a run would use, or save them", Args: flagsOnly,
		Long: `List the images that a run would use, one a line. From a registry, these are the node, Debian and the sidecars
for new clusters, and the image of the specs' pods for a cluster of your own. From packages, they are those that claimcheck builds.`,
		Example: "  claimcheck images --own-cluster --save images.tar\n  claimcheck images --kubernetes all --image-registry registry.example.com",
		RunE:    func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.settings.AddFlags(cmd.Flags(), "images", "image-registry")
	addVersionsFlag(cmd, &o.kubernetes, "kubernetes", versions.Default(), "the versions: one, a range, a list, or all")
	cmd.Flags().BoolVar(&o.ownCluster, "own-cluster", false, "only what a run with --kubeconfig uses")
	cmd.Flags().StringVar(&o.save, "save", "", "also write the images to this new `archive`, for docker load")
	return cmd
}

func (o *imagesOptions) run(cmd *cobra.Command) error {
	source := o.settings.Images
	selected, err := versions.Select(o.kubernetes.expression)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(o.save); o.save != "" && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s exists, and is left alone; name another archive", o.save)
	}
	log := progress.New(cmd.ErrOrStderr())
	ctx, stop := untilInterrupted(cmd.Context(), log)
	defer stop()

	// Stock images can be listed and saved with no engine.
	builder := &images.Builder{Registry: o.settings.Registry, Engine: engine.Info{Architecture: runtime.GOARCH}}
	if o.ownCluster {
		selected, source = nil, config.FromRegistry
	}
	// What is saved has to suit the engine's architecture, which need not be this machine's.
	if source != config.FromRegistry || o.save != "" && !o.ownCluster {
		connected, err := images.NewBuilder(ctx, o.settings.Registry, log)
		if err != nil && source == config.FromPackages {
			return err
		} else if err != nil {
			source = config.FromRegistry
		} else {
			builder = connected
		}
	}
	names, built, err := o.gather(ctx, builder, source, selected, log)
	if err == nil && o.save != "" {
		err = log.Step("saving "+o.save, func() error { return builder.Save(ctx, o.save, names, built) })
	}
	if err == nil {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(names, "\n"))
	}
	return err
}

func (o *imagesOptions) gather(ctx context.Context, builder *images.Builder, wanted config.ImageSource, selected []versions.Version, log progress.Log) (names []string, built []images.Image, err error) {
	fromRegistry := wanted == config.FromRegistry
	for _, version := range selected {
		node := images.Node{Version: version}
		source, _, err := builder.Choose(ctx, wanted, node)
		if errors.As(err, &images.UnavailableError{}) && len(selected) > 1 {
			log.Say(fmt.Sprintf("left out: %v", err))
			continue
		} else if err != nil {
			return nil, nil, err
		}
		fromRegistry = fromRegistry || source == config.FromRegistry
		used, err := builder.Names(ctx, source, node)
		if err == nil && source == config.FromPackages && o.save != "" {
			var archives []images.Image
			archives, err = builder.Build(ctx, node)
			built = append(built, archives...)
		}
		if err != nil {
			return nil, nil, err
		}
		names = append(names, used...)
	}
	if fromRegistry {
		names = append(names, stock.From(builder.Registry, stock.Workload))
	}
	slices.Sort(names)
	return slices.Compact(names), built, nil
}
