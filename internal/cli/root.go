// Package cli is the commands of claimcheck, and what they print.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/buildinfo"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
	_ "github.com/claimcheck/claimcheck/suites"
)

// exitStatus ends a command that has already said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// Execute runs one command line, and returns its exit status.
func Execute(args []string, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.Execute()
	var status exitStatus
	switch {
	case err == nil:
		return 0
	case errors.As(err, &status):
		return int(status)
	}
	_, _ = fmt.Fprintln(stderr, "claimcheck:", printable(err.Error()))
	return results.NoVerdict.ExitCode()
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   buildinfo.Program(),
		Short: "An end-to-end conformance suite for Kubernetes storage",
		Long: `claimcheck shows on real clusters how Kubernetes storage behaves in each version.

Every flag can also be given as a variable: --report-dir as CLAIMCHECK_REPORT_DIR.

Exit status: 0 if everything selected conforms, 1 if a spec failed, 2 if there is no verdict.`,
		Version:           buildinfo.Version(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return config.ApplyEnvironment(cmd.Flags()) },
		RunE:              needSubcommand,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(newRunCommand(), newMatrixCommand(), newUpgradeCommand(), newSoakCommand(), newReportCommand(), newDiffCommand(), newAuditCommand(), newListCommand(),
		newInitCommand(), newRBACCommand(), newImagesCommand(), newCleanCommand(), newClusterCommand(), newDoctorCommand(), newVersionCommand())
	addCompletions(root)
	guardFlags(root)
	root.AddCommand(newHiddenCommands()...)
	return root
}

// needSubcommand keeps a command line that does nothing from exiting as if all had passed.
func needSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unknown command %q; see `%s --help`", args[0], cmd.CommandPath())
	}
	return errors.Join(cmd.Help(), exitStatus(results.NoVerdict.ExitCode()))
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print claimcheck's version", Args: flagsOnly,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "claimcheck", buildinfo.Version())
			return err
		},
	}
}

// untilInterrupted returns a context that a signal cancels. Further signals do not cut the clean-up short.
func untilInterrupted(ctx context.Context, log progress.Log) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	outliveReader()
	go func() {
		for range signals {
			cancel(errors.New("interrupted"))
			log.Say("interrupted; removing what this run created")
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
		cancel(nil)
	}
}

// outliveReader keeps a closed pipe from ending claimcheck, as it would after Ctrl-C in `claimcheck run | tee`.
func outliveReader() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// flagsOnly stands in for cobra.NoArgs, which calls a stray argument an unknown command.
func flagsOnly(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case cmd.Flags().Lookup("spec") != nil:
		return fmt.Errorf("%s takes only flags, and got %q; select specs with --spec or --label-filter", cmd.Name(), args[0])
	}
	return fmt.Errorf("%s takes only flags, and got %q; see `%s --help`", cmd.Name(), args[0], cmd.CommandPath())
}

// printable is for text that may come from a user or a cluster.
func printable(text string) string { return progress.Printable(redact.Text(text)) }
