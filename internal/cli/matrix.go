package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/provider/kind"
	"github.com/claimcheck/claimcheck/internal/run"
	"github.com/claimcheck/claimcheck/internal/versions"
)

type matrixOptions struct {
	kubernetes versionList
	nodeImages []string
}

func newMatrixCommand() *cobra.Command {
	var o matrixOptions
	settings := config.Defaults()
	cmd := &cobra.Command{
		Use:   "matrix",
		Short: "Run the specs on several Kubernetes versions",
		Long: `Run the specs on each version, and write one report that shows what differs.

Exit status: 0 if everything selected conforms, 1 if a spec failed, 2 if there is no verdict.`,
		Example: "  claimcheck matrix --kubernetes 1.25,1.29\n  claimcheck matrix --kubernetes all --jobs 2 --resume",
		Args:    flagsOnly,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return runJob(cmd, run.Run, settings, func(ctx context.Context, job *run.Job) error { return o.provide(ctx, cmd, job) })
		},
	}
	addJobFlags(cmd, &settings)
	flags := cmd.Flags()
	addVersionsFlag(cmd, &o.kubernetes, "kubernetes", versions.DefaultMatrix(), "the versions: a range, a list such as 1.25,1.29, or all")
	flags.StringSliceVar(&o.nodeImages, "node-image", nil, "a kind node `image` of your own, which adds or replaces its version; can be repeated")
	settings.AddFlags(flags, "jobs", "resume", "allow-unavailable")
	return cmd
}

func (o *matrixOptions) provide(ctx context.Context, cmd *cobra.Command, job *run.Job) error {
	selected, err := versions.Select(o.kubernetes.expression)
	if err != nil {
		return err
	}
	if len(o.nodeImages) > 0 && !cmd.Flags().Changed("kubernetes") {
		selected = nil
	}
	_, job.Nodes, err = useVersions(ctx, cmd, job, selected, o.nodeImages)
	return err
}

// useVersions is useKind for several versions, to which the user's own node images are added.
func useVersions(ctx context.Context, cmd *cobra.Command, job *run.Job, selected []versions.Version, nodeImages []string) (*kind.Provider, []images.Node, error) {
	if job.DryRun && len(nodeImages) > 0 {
		return nil, nil, errDryNodeImage
	}
	clusters, err := useKind(ctx, cmd, job)
	if err != nil {
		return nil, nil, err
	}
	var custom []images.Node
	for _, image := range nodeImages {
		node, err := clusters.Images.CustomNode(ctx, image)
		if err != nil {
			return nil, nil, err
		}
		custom = append(custom, node)
	}
	nodes, err := matrixNodes(selected, custom)
	return clusters, nodes, err
}

// matrixNodes has one node for each version, oldest first. An image of the user's own wins.
func matrixNodes(selected []versions.Version, custom []images.Node) ([]images.Node, error) {
	var nodes []images.Node
	find := func(v versions.Version) int {
		return slices.IndexFunc(nodes, func(n images.Node) bool { return n.Version == v })
	}
	for _, node := range custom {
		if i := find(node.Version); i >= 0 {
			return nil, fmt.Errorf("%s and %s both have Kubernetes %s; run them apart, and compare them with `claimcheck diff`", nodes[i].Custom, node.Custom, node.Version.Minor)
		}
		nodes = append(nodes, node)
	}
	for _, version := range selected {
		if find(version) < 0 {
			nodes = append(nodes, images.Node{Version: version})
		}
	}
	slices.SortFunc(nodes, func(a, b images.Node) int { return a.Version.Compare(b.Version) })
	return nodes, nil
}
