package cli

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/report"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/spec/plan"
	"github.com/claimcheck/claimcheck/internal/versions"
)

type reportOptions struct {
	out              string
	kubernetes       versionList
	allowUnavailable bool
}

func newReportCommand() *cobra.Command {
	var options reportOptions
	cmd := &cobra.Command{
		Use:   "report DIR... --out DIR",
		Short: "Merge the results of several runs or machines, and render them",
		Long: `Merge report folders or results files into one report, with a column for each Kubernetes version.

Exit status: 0 if everything conforms, 1 if a spec failed, 2 if there is no verdict.`,
		Example: "  claimcheck report jobs/* --kubernetes 1.17-1.29 --out report",
		RunE:    options.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&options.out, "out", "", "folder for the merged report; it may be one of the inputs")
	addVersionsFlag(cmd, &options.kubernetes, "kubernetes", "",
		"versions that must have results (1.17-1.29, 1.25,1.29 or all); any without is shown as not-run")
	flags.BoolVar(&options.allowUnavailable, "allow-unavailable", false,
		"give a verdict although some versions could not run on their host")
	return cmd
}

func (o *reportOptions) run(cmd *cobra.Command, inputs []string) error {
	if len(inputs) == 0 || o.out == "" {
		return errors.New("report needs the folders to read and one to write: claimcheck report DIR... --out DIR")
	}
	outliveReader()
	expected, err := o.expectedMinors()
	if err != nil {
		return err
	}
	warn := func(text string) { _, _ = fmt.Fprintln(cmd.ErrOrStderr(), "warning:", text) }

	var sources []results.Source
	for _, input := range inputs {
		source, err := loadResults(input)
		// A lost job leaves no folder. That is safe to pass over only if its version will be missed.
		if errors.Is(err, fs.ErrNotExist) && len(expected) > 0 {
			warn("no results in " + results.Printable(input))
			continue
		}
		if err != nil {
			return err
		}
		if o.allowUnavailable {
			source.File.ExcuseUnavailable()
		}
		sources = append(sources, source)
	}
	merged, err := results.Merge(sources...)
	if err != nil {
		return err
	}
	if err := report.CheckFolder(o.out); err != nil {
		return fmt.Errorf("%w\nIt is left alone; remove it, or choose another --out", err)
	}
	warnings, err := merged.CopyEvidence(o.out)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		warn(warning)
	}
	file := results.WithLostVersions(merged.File, expected)
	if err := report.Write(o.out, file); err != nil {
		return err
	}
	return conclude(cmd, file, o.out)
}

func (o *reportOptions) expectedMinors() ([]string, error) {
	if !o.kubernetes.given {
		return nil, nil
	}
	selected, err := versions.Select(o.kubernetes.expression)
	if err != nil {
		return nil, err
	}
	var minors []string
	for _, version := range selected {
		minors = append(minors, version.Minor)
	}
	return minors, nil
}

// loadResults reads a results file of any release.
func loadResults(path string) (results.Source, error) {
	source, err := results.LoadSource(path)
	plan.Complete(&source.File, catalog.All())
	return source, err
}
