package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/provider"
	"github.com/claimcheck/claimcheck/internal/provider/kind"
	"github.com/claimcheck/claimcheck/internal/provider/kind/cluster"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const nameUsage = "the cluster's name (default claimcheck-1-29, after its version)"

func newClusterCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "cluster", Short: "Create or remove a cluster to work in", RunE: needSubcommand}
	cmd.AddCommand(newClusterUpCommand(), newClusterDownCommand())
	return cmd
}

func clusterName(given string, version versions.Version) string {
	if given != "" {
		return given
	}
	return "claimcheck-" + strings.ReplaceAll(version.Minor, ".", "-")
}

type clusterUpOptions struct {
	node                      oneNodeFlags
	settings                  config.Settings
	name, profile, kubeconfig string
}

func newClusterUpCommand() *cobra.Command {
	o := clusterUpOptions{settings: config.Defaults()}
	cmd := &cobra.Command{
		Use: "up", Short: "Create a sealed cluster with the reference driver or your own, and leave it running", Args: flagsOnly,
		Example: "  claimcheck cluster up --kubernetes 1.29 --write-kubeconfig kubeconfig",
		RunE:    func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.node.add(cmd)
	o.settings.AddFlags(cmd.Flags(), config.NewCluster...)
	cmd.Flags().StringVar(&o.name, "name", "", nameUsage)
	cmd.Flags().StringVar(&o.profile, "profile", versions.DefaultProfile().Name, "the cluster profile, such as migration or admission")
	cmd.Flags().StringVar(&o.kubeconfig, "write-kubeconfig", "", "write the kubeconfig to this `file`; one that exists is replaced only if it is as claimcheck wrote it")
	return cmd
}

func (o *clusterUpOptions) check() error {
	if o.name != "" {
		if err := cluster.CheckName(o.name); err != nil {
			return err
		}
	}
	if o.kubeconfig != "" {
		return cluster.CheckExportPath(o.kubeconfig)
	}
	return nil
}

func (o *clusterUpOptions) run(cmd *cobra.Command) error {
	profile, profileErr := versions.ProfileNamed(o.profile)
	settingsErr := o.settings.Complete()
	clusters, kindErr := kind.New(o.settings)
	node, nodeErr := o.node.read()
	if err := errors.Join(profileErr, settingsErr, kindErr, nodeErr, o.check()); err != nil {
		return err
	}
	log := progress.New(cmd.ErrOrStderr())
	ctx, stop := untilInterrupted(cmd.Context(), log)
	defer stop()
	if err := clusters.Connect(ctx, log); err != nil {
		return err
	}
	node, err := o.node.resolve(ctx, cmd, clusters.Images, node)
	if err != nil {
		return err
	}
	request := provider.Request{Node: node, Profile: profile, Name: clusterName(o.name, node.Version), Log: log}
	c := clusters.Cluster(request)
	description, err := clusters.Boot(ctx, request)
	if err != nil && !c.Ours() {
		return err
	}
	if err == nil {
		err = c.AwaitDNS(ctx, o.settings.Scale.Of(cluster.BootTimeout))
	}
	if err == nil && o.kubeconfig != "" {
		err = c.ExportKubeconfig(o.kubeconfig)
	}
	if err != nil {
		return errors.Join(err, c.Down(ctx))
	}
	c.Keep()
	storage := "the storage class " + driver.StorageClass
	if o.settings.Installs() {
		storage = "the driver from " + strings.Join(o.settings.Install, ", ")
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s is up, with Kubernetes %s and %s.\nKubeconfig: %s\nRemove it with: claimcheck cluster down --name %s\n",
		c.Name, description.Kubernetes, storage, cmp.Or(o.kubeconfig, c.Kubeconfig()), c.Name)
	return err
}

func newClusterDownCommand() *cobra.Command {
	var kubernetes, name string
	cmd := &cobra.Command{
		Use: "down", Short: "Remove a cluster that claimcheck created", Args: flagsOnly,
		RunE: func(cmd *cobra.Command, _ []string) error {
			version, err := versions.ParseOpen(kubernetes)
			if err != nil {
				return err
			}
			return removeCluster(cmd, cluster.Cluster{Name: clusterName(name, version), Log: progress.New(cmd.ErrOrStderr())})
		},
	}
	cmd.Flags().StringVar(&kubernetes, "kubernetes", versions.Default(), "the minor version of Kubernetes")
	cmd.Flags().StringVar(&name, "name", "", nameUsage)
	return cmd
}

func removeCluster(cmd *cobra.Command, c cluster.Cluster) (err error) {
	if err := cluster.CheckName(c.Name); err != nil {
		return err
	}
	if c.Cache, err = cache.Default(); err != nil {
		return err
	}
	ctx, stop := untilInterrupted(cmd.Context(), c.Log)
	defer stop()
	if _, err := engine.Inspect(ctx); err != nil {
		return err
	}
	exists, err := c.Exists(ctx)
	if err != nil {
		return err
	}
	if exists {
		return c.Down(ctx)
	}
	others, err := cluster.Names(ctx)
	if len(others) > 0 {
		c.Log.Say(fmt.Sprintf("claimcheck has no cluster named %s; give one of these with --name: %s", c.Name, strings.Join(others, ", ")))
	} else {
		c.Log.Say("claimcheck has no cluster to remove")
	}
	return err
}
