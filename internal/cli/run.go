package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/run"
	"github.com/claimcheck/claimcheck/internal/target"
)

var errDryNodeImage = errors.New("--dry-run would have to start --node-image to learn its version; give --kubernetes in its place")

type runOptions struct {
	jobFlags
	node oneNodeFlags
}

func newRunCommand() *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the specs on one Kubernetes version, or in your own cluster",
		Long: `Create a sealed kind cluster with the reference driver, run the specs in it, write a report and remove the cluster.
With --install, the cluster gets your own driver. With --kubeconfig, the specs run in your own cluster.

Exit status: 0 if everything selected conforms, 1 if a spec failed, 2 if there is no verdict.`,
		Example: `  claimcheck run --kubernetes 1.17 --label-filter reclaim
  claimcheck run --kubeconfig ~/.kube/config --storage-class fast --dry-run
  claimcheck run --install deploy/ --load-image my-driver:dev --driver-config driver.yaml`,
		Args: flagsOnly,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return o.run(cmd, func(ctx context.Context, job *run.Job, options target.Options) error {
				if cmd.Flags().Changed("kubeconfig") {
					return o.useExisting(ctx, cmd, job, options)
				}
				return o.useNew(ctx, cmd, job, options)
			})
		},
	}
	o.add(cmd)
	o.node.add(cmd)
	addClusterFlags(cmd, &o.settings, "run in the cluster of this `file`, instead of a new one")
	cmd.Flags().StringVar(&o.settings.PullSecret, "image-pull-secret", "", "with --kubeconfig, pull the pods' image with this Secret, as `NAMESPACE/NAME`")
	return cmd
}

func (o *runOptions) useNew(ctx context.Context, cmd *cobra.Command, job *run.Job, options target.Options) error {
	if err := refuseFlags(cmd, "is for an existing cluster; name it with --kubeconfig", "context", "image-pull-secret"); err != nil {
		return err
	}
	node, err := o.node.read()
	if err != nil {
		return err
	}
	if o.dryRun && o.node.nodeImage != "" {
		return errDryNodeImage
	}
	kind, err := o.useKind(ctx, job, options)
	if err != nil {
		return err
	}
	node, err = o.node.resolve(ctx, cmd, kind.Images, node)
	job.Nodes = []images.Node{node}
	return err
}

func (o *runOptions) useExisting(ctx context.Context, cmd *cobra.Command, job *run.Job, options target.Options) error {
	if err := refuseFlags(cmd, "is for a new cluster, and --kubeconfig names one that exists; drop one of the two",
		"kubernetes", "node-image", "install", "values", "set", "load-image", "open-network", "keep", "fault", "filesystem", "vm"); err != nil {
		return err
	}
	found, err := target.Discover(ctx, options)
	if err == nil && !o.dryRun {
		_, err = found.ListVolumes(ctx)
	}
	job.Clusters, job.Nodes, job.Driver = run.Existing{Target: found}, []images.Node{{Version: found.Version}}, found.Class.Provisioner
	return err
}
