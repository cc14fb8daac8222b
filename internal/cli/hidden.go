package cli

import (
	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/agent/devices"
	"github.com/claimcheck/claimcheck/internal/agent/nfs"
	"github.com/claimcheck/claimcheck/internal/agent/standin"
	"github.com/claimcheck/claimcheck/internal/agent/tapd"
	"github.com/claimcheck/claimcheck/internal/provider/kind"
	"github.com/claimcheck/claimcheck/internal/provider/kind/cluster"
	"github.com/claimcheck/claimcheck/internal/provider/vm"
	"github.com/claimcheck/claimcheck/internal/run"
	"github.com/claimcheck/claimcheck/internal/run/worker"
)

// newHiddenCommands are the ways in which claimcheck runs itself: as a child, in a VM, on a node and in a pod. They are no interface.
func newHiddenCommands() []*cobra.Command {
	agent := &cobra.Command{Use: "agent", Hidden: true, RunE: needSubcommand}
	agent.AddCommand(driver.Command(), nfs.Command(), standin.Command(), tapd.Command())
	agent.AddCommand(devices.Commands()...)
	return []*cobra.Command{
		agent, standin.RecorderCommand(),
		{Use: worker.Command + " SPEC", Hidden: true, Args: cobra.ExactArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error { return worker.Serve(args[0], cmd.InOrStdin()) }},
		{Use: vm.GuestCommand, Hidden: true, Args: flagsOnly,
			RunE: func(cmd *cobra.Command, _ []string) error {
				return run.ServeGuest(cmd.Context(), vm.Port(), kind.Unpack)
			}},
		{Use: cluster.KindCommand + " KUBECONFIG", Hidden: true, Args: cobra.ExactArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error { return cluster.CreateWithKind(cmd.InOrStdin(), args[0]) }},
	}
}
