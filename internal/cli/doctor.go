package cli

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/provider/doctor"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
)

func newDoctorCommand() *cobra.Command {
	settings := config.Defaults()
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check whether this host can run claimcheck", Args: flagsOnly,
		Long: "Check the engine, the kernel and the image sources, and say how to mend what is missing. It changes nothing.\n\nExit status: 0 if a run can start, 2 if not.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			builder, err := images.NewBuilder(cmd.Context(), settings.Registry, progress.New(cmd.ErrOrStderr()))
			findings := []doctor.Finding{{Subject: "engine", Level: doctor.Problem, Text: fmt.Sprint(err)}}
			if err == nil {
				findings = doctor.Examine(cmd.Context(), builder, settings.Images, settings.Emulate)
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, finding := range findings {
				_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", finding.Level, finding.Subject, results.Printable(finding.Text))
				if finding.Level == doctor.Problem {
					err = exitStatus(results.NoVerdict.ExitCode())
				}
			}
			if flushed := table.Flush(); flushed != nil {
				return flushed
			}
			return err
		},
	}
	settings.AddFlags(cmd.Flags(), "images", "image-registry", "vm-emulate")
	return cmd
}
