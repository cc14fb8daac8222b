package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/cache"
	"github.com/claimcheck/claimcheck/internal/engine"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/progress"
	"github.com/claimcheck/claimcheck/internal/runner"
	"github.com/claimcheck/claimcheck/internal/versions"
)

func addImagesFlag(cmd *cobra.Command, source *string) {
	cmd.Flags().StringVar(source, "images", string(images.Auto), "where images come from: auto, registry or packages")
}

// newBuilder is the first thing to touch the engine, so arguments are checked before it.
func newBuilder(ctx context.Context, log progress.Log) (*images.Builder, error) {
	builder := &images.Builder{Stock: images.PinnedStock, Log: log}
	var err error
	if builder.Engine, err = engine.Inspect(ctx); err != nil {
		return nil, err
	}
	if builder.Cache, err = cache.Default(); err != nil {
		return nil, err
	}
	builder.Executable, err = os.Executable()
	return builder, err
}

func newKind(ctx context.Context, source string, log progress.Log) (runner.Kind, error) {
	parsed, err := images.ParseSource(source)
	if err != nil {
		return runner.Kind{}, err
	}
	builder, err := newBuilder(ctx, log)
	if err == nil && builder.Engine.Rootless() {
		err = errors.New("the Docker engine is rootless, and the reference driver needs loop devices; use an engine that runs as root")
	}
	return runner.Kind{Images: builder, Source: parsed}, err
}

// oneNodeFlags choose the version of a single cluster.
type oneNodeFlags struct{ kubernetes, nodeImage string }

func (f *oneNodeFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.kubernetes, "kubernetes", versions.Default(), "the minor version of Kubernetes")
	cmd.Flags().StringVar(&f.nodeImage, "node-image", "", "a kind node image of your own; its version is read from it")
}

func (f *oneNodeFlags) resolve(ctx context.Context, cmd *cobra.Command, source string, log progress.Log) (runner.Kind, images.Node, error) {
	parse := versions.Parse
	if f.nodeImage != "" {
		parse = versions.ParseOpen
	}
	version, err := parse(f.kubernetes)
	if err != nil {
		return runner.Kind{}, images.Node{}, err
	}
	kind, err := newKind(ctx, source, log)
	if err != nil || f.nodeImage == "" {
		return kind, images.Node{Version: version}, err
	}
	node, err := kind.Images.CustomNode(ctx, f.nodeImage)
	if err == nil && cmd.Flags().Changed("kubernetes") && node.Version != version {
		err = fmt.Errorf("--node-image %s has Kubernetes %s, not %s; leave out --kubernetes", f.nodeImage, node.Version.Minor, version.Minor)
	}
	return kind, node, err
}
