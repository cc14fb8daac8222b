package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/spec/plan"
	"github.com/claimcheck/claimcheck/internal/versions"
)

type listedSpec struct {
	catalog.Spec
	// NotApplicable is set with --kubernetes, if that version has nothing for the spec to see.
	NotApplicable string `json:"notApplicable,omitempty"`
}

type listOptions struct {
	settings                           config.Settings
	kubernetes, output                 string
	versions                           string
	capabilities, commands, configKeys bool
}

func newListCommand() *cobra.Command {
	var o listOptions
	cmd := &cobra.Command{
		Use: "list", Short: "List the specs", Args: flagsOnly,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.output != "text" && o.output != "json" && (o.output != "markdown" || o.versions != "") {
				return fmt.Errorf("unknown output format %q; choose text, json or, without --versions, markdown", o.output)
			}
			if page := o.page(); page != "" {
				_, err := io.WriteString(cmd.OutOrStdout(), page)
				return err
			}
			if o.versions != "" {
				return o.listVersions(cmd.OutOrStdout())
			}
			return o.listSpecs(cmd.OutOrStdout())
		},
	}
	o.settings.AddFlags(cmd.Flags(), config.Selection...)
	cmd.Flags().StringVar(&o.kubernetes, "kubernetes", "", "mark the specs that do not apply to this version")
	cmd.Flags().StringVar(&o.versions, "versions", "", "list the minor versions in this `range`, such as all, instead of the specs")
	cmd.Flags().BoolVar(&o.capabilities, "capabilities", false, "list in Markdown what specs can need of a driver, instead of the specs")
	cmd.Flags().BoolVar(&o.commands, "commands", false, "list in Markdown the commands and their flags, instead of the specs")
	cmd.Flags().BoolVar(&o.configKeys, "config-keys", false, "list in Markdown the keys of a driver config, instead of the specs")
	cmd.Flags().StringVarP(&o.output, "output", "o", "text", "text, json or markdown")
	return cmd
}

// page is empty unless one of the manual's was asked for.
func (o listOptions) page() string {
	switch {
	case o.capabilities:
		return capability.Page()
	case o.commands:
		// A new tree, since this one's flags have been parsed.
		return commandsPage(newRootCommand())
	case o.configKeys:
		return driverconfig.Page()
	}
	return ""
}

func (o listOptions) listSpecs(out io.Writer) error {
	selected, err := plan.Select(catalog.All(), o.settings.Filter)
	if err != nil {
		return err
	}
	if o.output == "markdown" {
		_, err := io.WriteString(out, catalog.Page(selected))
		return err
	}
	var specs []listedSpec
	for _, spec := range selected {
		specs = append(specs, listedSpec{Spec: spec})
	}
	if o.kubernetes != "" {
		version, err := versions.Parse(o.kubernetes)
		if err != nil {
			return err
		}
		for i := range specs {
			specs[i].NotApplicable = specs[i].Spec.NotApplicable(version)
		}
	}
	if o.output == "json" {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(specs)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, spec := range specs {
		if spec.NotCovered != "" {
			spec.Description += " (not-covered: " + spec.NotCovered + ")"
		}
		if spec.NotApplicable != "" {
			spec.Description += " (not applicable: " + spec.NotApplicable + ")"
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", spec.ID, strings.Join(spec.Labels, ","), spec.Description)
	}
	return table.Flush()
}

// listVersions keeps its JSON on one line, as a CI job's output has to be.
func (o listOptions) listVersions(out io.Writer) error {
	selected, err := versions.Select(o.versions)
	if err != nil {
		return err
	}
	var minors []string
	for _, version := range selected {
		minors = append(minors, version.Minor)
	}
	if o.output == "json" {
		return json.NewEncoder(out).Encode(minors)
	}
	_, err = fmt.Fprintln(out, strings.Join(minors, "\n"))
	return err
}
