package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/install"
	"github.com/claimcheck/claimcheck/internal/provider/kind/cluster"
	"github.com/claimcheck/claimcheck/internal/provider/vm"
	"github.com/claimcheck/claimcheck/internal/run"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/internal/versions"
)

func addImagesFlag(cmd *cobra.Command, source *string) {
	cmd.Flags().StringVar(source, "images", string(images.Auto), "where images come from: auto, registry or packages")
}

func addEmulateFlag(cmd *cobra.Command, emulate *bool) {
	cmd.Flags().BoolVar(emulate, "vm-emulate", false, "emulate a VM, on a host whose KVM does not work")
}

// newBuilder is the first thing to touch the engine, so arguments are checked before it.
func newBuilder(ctx context.Context, registry string, log progress.Log) (*images.Builder, error) {
	builder := &images.Builder{Registry: registry, Log: log}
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

// kindFlags say what goes into new clusters.
type kindFlags struct {
	images, fault, filesystem        string
	install, values, set, loadImages []string
	openNetwork                      bool
}

func (f *kindFlags) add(cmd *cobra.Command) {
	addImagesFlag(cmd, &f.images)
	cmd.Flags().StringArrayVar(&f.install, "install", nil, "install your own driver from this `path`: manifests, a kustomize folder, a Helm chart, or a script that is given KUBECONFIG; can be repeated")
	cmd.Flags().StringArrayVar(&f.values, "values", nil, "a `file` of values for the chart; can be repeated")
	cmd.Flags().StringArrayVar(&f.set, "set", nil, "a value for the chart, as `KEY=VALUE`; can be repeated")
	cmd.Flags().StringSliceVar(&f.loadImages, "load-image", nil, "load this `image` from the local engine into the nodes, beside those that the manifests name; can be repeated")
	cmd.Flags().StringVar(&f.fault, "fault", "", "install the reference driver with the deliberate defect of this `name`, such as expand-noop")
	cmd.Flags().StringVar(&f.filesystem, "filesystem", "", "the `type` of the reference driver's volumes: xfs (default) or ext4")
	cmd.Flags().BoolVar(&f.openNetwork, "open-network", false, "let the cluster reach the outside, for a driver whose backend is there")
}

func (f *kindFlags) installs() bool { return len(f.install) > 0 }

// read checks the flags without the engine.
func (f *kindFlags) read(options target.Options) (kind run.Kind, err error) {
	kind = run.Kind{Open: f.openNetwork, Fault: f.fault, Filesystem: f.filesystem, Options: options}
	if err := errors.Join(f.checkFault(), f.checkFilesystem()); err != nil {
		return kind, err
	}
	if kind.Source, err = images.ParseSource(f.images); err == nil && len(f.install)+len(f.values)+len(f.set) > 0 {
		kind.Driver, err = install.Read(f.install, f.values, f.set)
	}
	return kind, err
}

func (f *kindFlags) checkFault() error {
	if f.fault == "" {
		return nil
	}
	if f.installs() {
		return errors.New("--fault is for the reference driver, and --install takes its place; drop one of the two")
	}
	var names []string
	for _, fault := range driver.Faults() {
		names = append(names, fault.Name)
	}
	if !slices.Contains(names, f.fault) {
		return fmt.Errorf("unknown fault %q; choose from %s", f.fault, strings.Join(names, ", "))
	}
	return nil
}

func (f *kindFlags) checkFilesystem() error {
	switch {
	case f.filesystem == "":
		return nil
	case f.installs():
		return errors.New("--filesystem is for the reference driver; name your own driver's in its class")
	case !slices.Contains(cluster.Filesystems, f.filesystem):
		return fmt.Errorf("unknown filesystem %q; choose %s", f.filesystem, strings.Join(cluster.Filesystems, " or "))
	}
	return nil
}

func (f *kindFlags) connect(ctx context.Context, kind *run.Kind, log progress.Log) (err error) {
	if kind.Images, err = newBuilder(ctx, kind.Options.Registry, log); err != nil {
		return err
	}
	if kind.VM.IsVM() {
		if _, err := vm.Find(kind.Images.Engine.Arch(), kind.Emulate); err != nil {
			return fmt.Errorf("--vm: %w", err)
		}
	} else if kind.Images.Engine.Rootless() {
		return errors.New("the Docker engine is rootless, and the nodes need loop devices and mounts; use an engine that runs as root, or give run or matrix --vm cgroup-v2")
	}
	for _, name := range f.loadImages {
		image, err := kind.Images.Local(ctx, name)
		if err != nil {
			return fmt.Errorf("--load-image: %w", err)
		}
		kind.Load = append(kind.Load, image)
	}
	found, err := kind.Gather(ctx, versions.Newest(), log)
	kind.Found = found.Images
	return err
}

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
