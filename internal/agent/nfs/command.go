package nfs

import (
	"fmt"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/agent/nfs/mountopt"
)

const kubeletDir = "/var/lib/kubelet"

// Command returns the "nfs" command, whose subcommands run in pods and on nodes.
func Command() *cobra.Command {
	command := &cobra.Command{Use: "nfs", Short: "Serve, mount and release NFS exports"}
	command.AddCommand(serveCommand(), mountCommand(), releaseCommand())
	return command
}

func serveCommand() *cobra.Command {
	var dir, address string
	command := &cobra.Command{
		Use:          "serve --dir DIR",
		Short:        "Export a directory to all clients and users, as " + ExportPath,
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGTERM, syscall.SIGINT)
			defer stop()
			return serve(ctx, dir, address, command.OutOrStdout())
		},
	}
	command.Flags().StringVar(&dir, "dir", "", "directory to export")
	command.Flags().StringVar(&address, "listen", fmt.Sprintf(":%d", Port), "address to listen on")
	cobra.CheckErr(command.MarkFlagRequired("dir"))
	return command
}

func mountCommand() *cobra.Command {
	var optionLists []string
	var sloppy, fake, verbose bool
	command := &cobra.Command{
		Use:          "mount SERVER:/PATH DIR [-sfnv] [-o OPTIONS]",
		Short:        "Mount an export through FUSE, as mount.nfs would",
		Args:         cobra.ExactArgs(2),
		SilenceUsage: true,
		RunE: func(command *cobra.Command, args []string) error {
			source, err := mountopt.ParseSource(args[0])
			if err != nil {
				return err
			}
			list := strings.Join(optionLists, ",")
			options, err := mountopt.Parse(list, sloppy)
			if err != nil {
				return err
			}
			if verbose {
				command.Printf("mounting %s on %s through FUSE with options %q\n", source, args[1], list)
			}
			if fake {
				return nil
			}
			if err := mount(command.Context(), source, args[1], options); err != nil {
				return fmt.Errorf("mounting %s on %s: %w", source, args[1], err)
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.StringArrayVarP(&optionLists, "options", "o", nil, "comma-separated options, as in nfs(5)")
	flags.BoolVarP(&sloppy, "sloppy", "s", false, "skip unknown options")
	flags.BoolVarP(&fake, "fake", "f", false, "check the arguments, but do not mount")
	flags.BoolP("no-mtab", "n", false, "accepted for mount(8); /etc/mtab is never written")
	flags.BoolVarP(&verbose, "verbose", "v", false, "say what is mounted")
	return command
}

func releaseCommand() *cobra.Command {
	return &cobra.Command{
		Use:          "release",
		Short:        "Force off every NFS mount below " + kubeletDir,
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE:         func(*cobra.Command, []string) error { return release(kubeletDir) },
	}
}
