package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// oneNodeFlags choose the version of a single cluster.
type oneNodeFlags struct{ kubernetes, nodeImage string }

func (f *oneNodeFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.kubernetes, "kubernetes", versions.Default(), "the minor version of Kubernetes")
	cmd.Flags().StringVar(&f.nodeImage, "node-image", "", "a kind node image of your own; its version is read from it")
}

// read checks the flags without the engine.
func (f *oneNodeFlags) read() (node images.Node, err error) {
	parse := versions.Parse
	if f.nodeImage != "" {
		parse = versions.ParseOpen
	}
	if several, _ := versions.Select(f.kubernetes); len(several) > 1 {
		return node, fmt.Errorf("%q names several versions; give one, or use `claimcheck matrix`", f.kubernetes)
	}
	node.Version, err = parse(f.kubernetes)
	return node, err
}

// resolve replaces the node with the user's own image, if there is one.
func (f *oneNodeFlags) resolve(ctx context.Context, cmd *cobra.Command, builder *images.Builder, named images.Node) (images.Node, error) {
	if f.nodeImage == "" {
		return named, nil
	}
	node, err := builder.CustomNode(ctx, f.nodeImage)
	if err == nil && cmd.Flags().Changed("kubernetes") && node.Version != named.Version {
		err = fmt.Errorf("--node-image %s has Kubernetes %s, not %s; leave out --kubernetes", f.nodeImage, node.Version.Minor, named.Version.Minor)
	}
	return node, err
}
