package driver

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/driver/internal/daemon"
)

// Command returns the driver's commands. The manifests expect to find them at
// "/usr/local/bin/claimcheck agent driver". They work only on Linux.
func Command() *cobra.Command {
	var options daemon.Options
	subcommand := func(use, short string, run func(context.Context, daemon.Options) error) *cobra.Command {
		return &cobra.Command{
			Use: use, Short: short, Args: cobra.NoArgs, SilenceUsage: true,
			RunE: func(command *cobra.Command, _ []string) error {
				ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
				defer stop()
				return run(ctx, options)
			},
		}
	}

	controller := subcommand("controller", "Serve the CSI controller, attach volumes and answer inspection", daemon.Controller)
	controller.Flags().StringVar(&options.InspectAddress, "inspect-address", ":9810", "where to answer inspection")
	controller.Flags().StringArrayVar(&options.AttachAddresses, "csi-address", nil, "where the attacher calls the driver, once for each of its names; by default the socket itself")
	node := subcommand("node", "Serve the CSI node plugin", daemon.Node)
	node.Flags().StringVar(&options.Node, "node", "", "this node's name")
	release := subcommand("release", "Give back this node's mounts and devices before it is destroyed", daemon.Release)
	for _, command := range []*cobra.Command{controller, node} {
		command.Flags().StringVar(&options.Socket, "socket", "/csi/csi.sock", "the CSI socket to listen on")
		command.Flags().StringToStringVar(&options.Zones, "zones", nil, "the zone of every node, as NODE=ZONE,…")
		command.Flags().IntVar(&options.VolumeLimit, "volume-limit", 0, "how many volumes a node can have attached; 0 is no limit")
		command.Flags().BoolVar(&options.StandIns, "stand-ins", false, "also serve "+NameGCE+" and "+NameEBS+", at NAME.sock beside the socket")
		command.Flags().StringVar(&options.Fault, "fault", "", "a deliberate defect to run with")
	}
	for _, command := range []*cobra.Command{controller, node, release} {
		command.Flags().StringVar(&options.Store, "store", StorePath, "the directory that holds the volumes")
	}

	root := &cobra.Command{Use: "driver", Short: "The reference CSI driver"}
	root.AddCommand(controller, node, release,
		subcommand("crypt-helper", "Decrypt volumes for a kernel without dm-crypt", daemon.CryptHelper),
		&cobra.Command{
			Use: "encryption-backend", Short: `Print "dm-crypt" or "userspace"`, Args: cobra.NoArgs, SilenceUsage: true,
			RunE: func(command *cobra.Command, _ []string) error {
				name, err := daemon.EncryptionBackend()
				if err != nil {
					return err
				}
				_, err = fmt.Fprintln(command.OutOrStdout(), name)
				return err
			},
		})
	return root
}
