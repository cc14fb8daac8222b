package cli

import (
	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/provider/kind/cluster"
	"github.com/claimcheck/claimcheck/internal/provider/vm"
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
		"vm": {string(vm.CgroupV1), string(vm.CgroupV2), string(vm.None)}, "filesystem": cluster.Filesystems,
		"images": {string(images.Auto), string(images.Registry), string(images.Packages)},
	} {
		// It fails only if the command lacks the flag.
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
	for _, child := range cmd.Commands() {
		addCompletions(child)
	}
}
