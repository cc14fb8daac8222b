package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/capability"
)

func newRBACCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rbac", Short: "Print the ClusterRole that a run in your own cluster needs", Args: flagsOnly,
		Example: "  claimcheck rbac | kubectl apply -f -",
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), capability.Role())
			return err
		},
	}
}
