package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/report/diff"
	"github.com/claimcheck/claimcheck/internal/results"
)

func newDiffCommand() *cobra.Command {
	var old, updated diff.Side
	var output *outputFormat
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Show regressions, fixes and changes of behaviour between two results",
		Long: `Compare two results files or report folders. Runs are paired by minor version,
unless each side has only one run, or --from and --to pick one.
Each change says what it means for existing volumes, and those that need action come first.

Exit status: 0 if nothing regressed, 1 on a regression, 2 if there is nothing to compare or a side has no verdict.`,
		Example: `  claimcheck diff last-release/ report/
  claimcheck diff report/ report/ --from 1.25 --to 1.29 --output markdown`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) != 2 {
				return errors.New("diff needs two results files or report folders: claimcheck diff OLD NEW")
			}
			if old.Source, err = loadResults(args[0]); err != nil {
				return err
			}
			if updated.Source, err = loadResults(args[1]); err != nil {
				return err
			}
			differences, err := diff.Compare(old, updated)
			if err != nil {
				return err
			}
			err = output.print(cmd.OutOrStdout(), differences.Account())
			switch {
			case differences.Count(diff.Regression) > 0:
				return exitStatus(results.Fails.ExitCode())
			case len(differences.Gaps()) > 0:
				return exitStatus(results.NoVerdict.ExitCode())
			}
			return err
		},
	}
	output = addOutputFlag(cmd)
	cmd.Flags().StringVar(&old.Version, "from", "", "the Kubernetes version to take from OLD, such as 1.25")
	cmd.Flags().StringVar(&updated.Version, "to", "", "the Kubernetes version to take from NEW, such as 1.29")
	return cmd
}
