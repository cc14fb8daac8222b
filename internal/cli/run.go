package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/run"
	"github.com/claimcheck/claimcheck/internal/target"
)

var errDryNodeImage = errors.New("--dry-run would have to start --node-image to learn its version; leave it out")

func newRunCommand() *cobra.Command {
	var node oneNodeFlags
	settings := config.Defaults()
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
			return runJob(cmd, run.Run, settings, func(ctx context.Context, job *run.Job) error { return useOne(ctx, cmd, job, node) })
		},
	}
	addJobFlags(cmd, &settings)
	addOneClusterFlags(cmd, &settings, &node)
	return cmd
}

func addOneClusterFlags(cmd *cobra.Command, settings *config.Settings, node *oneNodeFlags) {
	node.add(cmd)
	addFlag(cmd, settings, "kubeconfig", "run in the cluster of this `file`, instead of a new one")
	settings.AddFlags(cmd.Flags(), "context", "image-pull-secret")
}

// useOne gives the job the user's cluster, or else a new one.
func useOne(ctx context.Context, cmd *cobra.Command, job *run.Job, node oneNodeFlags) error {
	if cmd.Flags().Changed("kubeconfig") {
		return useExisting(ctx, cmd, job)
	}
	return useNew(ctx, cmd, job, node)
}

func useNew(ctx context.Context, cmd *cobra.Command, job *run.Job, flags oneNodeFlags) error {
	if err := refuseFlags(cmd, "is for an existing cluster; name it with --kubeconfig", "context", "image-pull-secret"); err != nil {
		return err
	}
	node, err := flags.read()
	if err != nil {
		return err
	}
	if job.DryRun && flags.nodeImage != "" {
		return errDryNodeImage
	}
	clusters, err := useKind(ctx, cmd, job)
	if err != nil {
		return err
	}
	node, err = flags.resolve(ctx, cmd, clusters.Images, node)
	job.Nodes = []images.Node{node}
	return err
}

func useExisting(ctx context.Context, cmd *cobra.Command, job *run.Job) error {
	if err := refuseFlags(cmd, "is for a new cluster, and --kubeconfig names one that exists; drop one of the two",
		"kubernetes", "node-image", "install", "values", "set", "load-image", "open-network", "no-tap", "keep", "fault", "filesystem", "vm"); err != nil {
		return err
	}
	found, err := target.Discover(ctx, job.ForTarget)
	if err == nil && !job.DryRun {
		_, err = found.ListVolumes(ctx)
	}
	useCluster(job, found)
	return err
}
