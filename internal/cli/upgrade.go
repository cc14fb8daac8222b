package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/run"
	"github.com/claimcheck/claimcheck/internal/versions"
)

type upgradeOptions struct {
	from, to   string
	nodeImages []string
}

func newUpgradeCommand() *cobra.Command {
	var o upgradeOptions
	settings := config.Defaults()
	cmd := &cobra.Command{
		Use:   "upgrade",
		Short: "Upgrade a new cluster in place, and see whether its volumes survive",
		Long: `Create a sealed kind cluster, put data on its volumes, and upgrade it with kubeadm: first the control plane, then node by node.
With --install-next, the driver is then replaced by its next release.
Exit status: 0 if everything selected conforms, 1 if a spec failed, 2 if there is no verdict, as when the upgrade itself fails.`,
		Example: `  claimcheck upgrade --from 1.23 --to 1.24
  claimcheck upgrade --from 1.34 --install v1/ --install-next v2/ --storage-class fast`,
		Args: flagsOnly,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path, err := o.path()
			if err != nil {
				return err
			}
			return runJob(cmd, run.Upgrade, settings, func(ctx context.Context, job *run.Job) error { return o.provide(ctx, cmd, job, path) })
		},
	}
	flags := cmd.Flags()
	settings.AddFlags(flags, slices.Concat(config.Selection, config.NewCluster, []string{
		"install-next", "storage-class", "driver-config", "require", "repeat", "report-dir", "keep", "dry-run"})...)
	flags.StringVar(&o.from, "from", "", "the minor `version` of Kubernetes to start with")
	flags.StringVar(&o.to, "to", "", "the minor `version` to end with; without it, only the driver is upgraded")
	flags.StringSliceVar(&o.nodeImages, "node-image", nil, "a kind node `image` of your own, which replaces its version; can be repeated")
	return cmd
}

func (o upgradeOptions) path() ([]versions.Version, error) {
	if o.from == "" {
		return nil, errors.New("say which upgrade to try, as in --from 1.23 --to 1.24")
	}
	from, err := versions.Parse(o.from)
	if err != nil {
		return nil, fmt.Errorf("--from: %w", err)
	} else if o.to == "" {
		return []versions.Version{from}, nil
	}
	to, err := versions.Parse(o.to)
	if err != nil {
		return nil, fmt.Errorf("--to: %w", err)
	} else if to.Compare(from) < 0 {
		return nil, fmt.Errorf("a cluster cannot go back from %s to %s; swap --from and --to", from.Minor, to.Minor)
	}
	return versions.Select(from.Minor + "-" + to.Minor)
}

func (o upgradeOptions) provide(ctx context.Context, cmd *cobra.Command, job *run.Job, path []versions.Version) error {
	if o.to == "" && len(job.InstallNext) == 0 {
		return errors.New("nothing would be upgraded; give --to, or --install-next")
	}
	clusters, nodes, err := useVersions(ctx, cmd, job, path, o.nodeImages)
	if err != nil {
		return err
	}
	if stray := slices.IndexFunc(nodes, func(node images.Node) bool { return !slices.Contains(path, node.Version) }); stray >= 0 {
		return fmt.Errorf("--node-image %s has Kubernetes %s, which is not between --from and --to", nodes[stray].Custom, nodes[stray].Version.Minor)
	}
	if job.Path, job.Nodes = nodes, nodes[len(nodes)-1:]; job.DryRun {
		return nil
	}
	return clusters.CheckPath(ctx, nodes)
}

// printStalls shows what the writers of an upgrade have been through.
func printStalls(out io.Writer, file results.File) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, column := range file.Runs {
		for _, spec := range column.Specs {
			if spec.Subject() != "upgrade" || len(spec.Facts) == 0 {
				continue
			}
			_, _ = fmt.Fprintln(table, spec.ID)
			for _, fact := range spec.Facts {
				_, _ = fmt.Fprintf(table, "  %s\t%s\n", results.Printable(fact.Name), results.Printable(fact.Value))
			}
		}
	}
	_ = table.Flush()
}
