package cli

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/audit"
	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/internal/versions"
)

type auditOptions struct {
	audit.Options
	settings config.Settings
	to       string
	output   *outputFormat
}

func newAuditCommand() *cobra.Command {
	o := auditOptions{settings: config.Defaults()}
	cmd := &cobra.Command{
		Use:   "audit --kubeconfig FILE",
		Short: "List the volumes in a live cluster that stand in a trap which the specs have shown",
		Long: `Read a cluster's volumes, claims, pods, StatefulSets and classes, and say what will go wrong with them, when, and how to
prevent it. It only lists objects, reads no Secret, and runs none of the commands that it prints.

Exit status: 1 if data is at risk; otherwise 2 if the cluster could not be read or a permission was missing, and else 0.`,
		Example: `  claimcheck audit --kubeconfig ~/.kube/config
  claimcheck audit --kubeconfig ~/.kube/config --to 1.31 --output markdown`,
		Args: flagsOnly,
		RunE: o.run,
	}
	addFlag(cmd, &o.settings, "kubeconfig", "audit the cluster of this `file`")
	o.settings.AddFlags(cmd.Flags(), "context")
	o.output = addOutputFlag(cmd)
	cmd.Flags().StringVar(&o.to, "to", "", "also say what an upgrade to this `version` changes for these volumes")
	cmd.Flags().DurationVar(&o.StuckAfter, "stuck-after", 10*time.Minute, "how long a resize may take before it counts as stuck")
	cmd.Flags().StringSliceVar(&o.Ignore, "ignore", nil, "leave out these `rules`: "+strings.Join(audit.Rules(), ", "))
	return cmd
}

func (o *auditOptions) run(cmd *cobra.Command, _ []string) (err error) {
	if o.to != "" {
		if o.To, err = versions.Parse(o.to); err != nil {
			return err
		}
	}
	if err := o.Check(); err != nil {
		return err
	}
	client, err := target.Connect(cmd.Context(), o.settings.ForTarget)
	if err != nil {
		return err
	}
	if o.Kubeconfig, err = filepath.Abs(o.settings.Kubeconfig); err != nil {
		return err
	}
	report, err := audit.Run(cmd.Context(), client, o.Options)
	if err != nil {
		return err
	}
	if err := o.output.print(cmd.OutOrStdout(), report); err != nil || report.ExitCode() == 0 {
		return err
	}
	return exitStatus(report.ExitCode())
}
