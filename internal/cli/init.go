package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/deploy"
	"github.com/claimcheck/claimcheck/internal/target"
)

func newInitCommand() *cobra.Command {
	var settings target.Settings
	var out string
	cmd := &cobra.Command{
		Use: "init", Short: "Write a driver config from what a cluster says about a class", Args: flagsOnly,
		Example: "  claimcheck init --kubeconfig ~/.kube/config --storage-class fast",
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := settings.Options()
			if err != nil {
				return err
			}
			findings, err := target.Examine(cmd.Context(), options)
			if err != nil {
				return err
			}
			text, err := findings.Render()
			if err == nil && out != "-" {
				err = writeNewFile(out, text)
				text = fmt.Sprintf("Wrote %s. Read its comments, then give it to `claimcheck run` with --driver-config.\n", out)
			}
			if err == nil {
				_, err = io.WriteString(cmd.OutOrStdout(), text)
			}
			return err
		},
	}
	addClusterFlags(cmd, &settings, "read the cluster of this `file`")
	cmd.Flags().StringVar(&settings.StorageClass, "storage-class", "", "the class to describe (default the cluster's only one)")
	cmd.Flags().StringVar(&out, "out", "claimcheck-driver.yaml", "the `file` to write, which must not exist; - prints it")
	return cmd
}

func writeNewFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and is left alone; name another file with --out", path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func newRBACCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rbac", Short: "Print the ClusterRole that a run in your own cluster needs", Args: flagsOnly,
		Example: "  claimcheck rbac | kubectl apply -f -",
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), deploy.RBAC)
			return err
		},
	}
}
