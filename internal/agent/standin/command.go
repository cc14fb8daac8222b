// Package standin has the small programs that specs put where Kubernetes expects someone else's:
// a kubelet plugin, Heketi, and a command that only records its calls.
package standin

import (
	"context"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// ReadyLine is what a server prints once it listens.
const ReadyLine = "listening"

// Command returns the "stand-in" command, whose subcommands run in pods and print what they are asked.
func Command() *cobra.Command {
	server := func(use string, args int, serve func(context.Context, *cobra.Command, []string) error) *cobra.Command {
		return &cobra.Command{Use: use, Args: cobra.ExactArgs(args), RunE: func(command *cobra.Command, args []string) error {
			ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGTERM, syscall.SIGINT)
			defer stop()
			return serve(ctx, command, args)
		}}
	}
	command := &cobra.Command{Use: "stand-in", Short: "Stand in for a program that Kubernetes talks to"}
	command.AddCommand(
		server("plugin SOCKET NAME CSI-VERSION", 3, func(ctx context.Context, command *cobra.Command, args []string) error {
			return (&plugin{socket: args[0], name: args[1], version: args[2], out: command.OutOrStdout()}).serve(ctx)
		}),
		server("heketi ADDRESS", 1, func(ctx context.Context, command *cobra.Command, args []string) error {
			return serveHeketi(ctx, args[0], command.OutOrStdout())
		}))
	return command
}
