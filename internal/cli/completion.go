package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/spec/catalog"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// addCompletions offers the values of the flags that have a fixed set, in the command and all below it.
func addCompletions(cmd *cobra.Command) {
	var ids, minors, profiles []string
	for _, spec := range catalog.All() {
		ids = append(ids, cobra.CompletionWithDesc(spec.ID, spec.Description))
	}
	for _, version := range versions.All() {
		minors = append(minors, version.Minor)
	}
	for _, profile := range versions.Profiles() {
		profiles = append(profiles, profile.Name)
	}
	labels := catalog.Labels(catalog.All())
	for flag, values := range map[string][]string{
		"spec": ids, "label-filter": labels, "require": labels, "kubernetes": minors, "from": minors, "to": minors, "profile": profiles,
	} {
		// It fails only if the command lacks the flag.
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if values := config.Choices(flag); values != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
		}
	})
	for _, child := range cmd.Commands() {
		addCompletions(child)
	}
}
