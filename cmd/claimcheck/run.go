package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/runner"
)

type runOptions struct {
	jobFlags
	node                     oneNodeFlags
	kubeconfig, storageClass string
}

func newRunCommand() *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the specs on one Kubernetes version",
		Long: `Create a sealed kind cluster with the reference driver, run the specs in it, write a report and remove the cluster.

Exit status: 0 if everything selected conforms, 1 if a spec failed, 2 if there is no verdict.`,
		Example: "  claimcheck run --kubernetes 1.17 --label-filter reclaim\n  claimcheck run --spec expansion/online --keep",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return o.run(cmd, func(ctx context.Context, job *runner.Job) error {
				if cmd.Flags().Changed("kubeconfig") || cmd.Flags().Changed("storage-class") {
					return o.useExisting(ctx, cmd, job)
				}
				kind, node, err := o.node.resolve(ctx, cmd, o.images, job.Log)
				kind.Keep = o.keep
				job.Clusters, job.Nodes = kind, []images.Node{node}
				return err
			})
		},
	}
	o.add(cmd)
	o.node.add(cmd)
	cmd.Flags().StringVar(&o.kubeconfig, "kubeconfig", "", "run in this cluster, from 'claimcheck cluster up', instead of a new one")
	cmd.Flags().StringVar(&o.storageClass, "storage-class", "", "with --kubeconfig, the class to test: "+driver.StorageClass)
	return cmd
}

func (o *runOptions) useExisting(ctx context.Context, cmd *cobra.Command, job *runner.Job) error {
	if o.kubeconfig == "" || o.storageClass != driver.StorageClass {
		return fmt.Errorf("to run in a cluster from `claimcheck cluster up`, give both --kubeconfig FILE (or %s) and --storage-class %s; other classes are not supported",
			variableOf("kubeconfig"), driver.StorageClass)
	}
	for _, flag := range []string{"kubernetes", "node-image"} {
		if cmd.Flags().Changed(flag) {
			return fmt.Errorf("--%s is for a new cluster, and --kubeconfig names one that exists; drop one of the two", flag)
		}
	}
	existing, node, err := runner.Connect(ctx, o.kubeconfig)
	job.Clusters, job.Nodes = existing, []images.Node{node}
	return err
}
