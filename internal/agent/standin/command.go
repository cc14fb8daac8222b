// Package standin has the small programs that specs put where Kubernetes expects someone else's:
// a kubelet plugin, Heketi, EC2, and a command that only records its calls.
package standin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/signal"
	"syscall"
	"time"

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
			return serveHTTP(ctx, args[0], heketi(command.OutOrStdout()), command.OutOrStdout())
		}),
		server("ec2 ADDRESS NODE STALENESS", 3, func(ctx context.Context, command *cobra.Command, args []string) error {
			return serveHTTP(ctx, args[0], &ec2{node: args[1], staleness: Staleness(args[2]), now: time.Now, out: command.OutOrStdout()}, command.OutOrStdout())
		}))
	return command
}

func serveHTTP(ctx context.Context, address string, handler http.Handler, out io.Writer) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	_, _ = fmt.Fprintln(out, ReadyLine)
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
