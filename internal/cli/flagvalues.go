package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/claimcheck/claimcheck/internal/config"
)

// strictValue refuses what pflag would take in silence: an empty value, and a second one that replaces the first.
type strictValue struct {
	pflag.Value
	// earlier is the value that has been given, if one has.
	earlier string
}

func (v *strictValue) Set(text string) error {
	_, isList := v.Value.(pflag.SliceValue)
	_, isVersions := v.Value.(*versionList)
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New("it is empty, as from a variable that is not set; give a value, or leave the flag out")
	case v.earlier != "" && v.earlier != text && !isList && !isVersions:
		return fmt.Errorf("it takes one value, and was already given %q", v.earlier)
	}
	v.earlier = text
	return v.Value.Set(text)
}

// guardFlags makes every flag strict, in the command and all below it.
func guardFlags(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		flag.Value = &strictValue{Value: flag.Value}
		// The help knows an empty list by its type, which is now hidden.
		if flag.DefValue == "[]" {
			flag.DefValue = ""
		}
	})
	for _, child := range cmd.Commands() {
		guardFlags(child)
	}
}

// versionList is a flag that names Kubernetes versions, and adds to them when it is repeated.
type versionList struct {
	expression string
	given      bool
}

func (l *versionList) Set(text string) error {
	if l.given {
		text = l.expression + "," + text
	}
	l.expression, l.given = text, true
	return nil
}

func (l *versionList) String() string { return l.expression }
func (*versionList) Type() string     { return "versions" }

func addVersionsFlag(cmd *cobra.Command, list *versionList, name, preset, usage string) {
	list.expression = preset
	cmd.Flags().Var(list, name, usage+"; can be repeated")
}

// addFlag gives a command a flag of the settings, with a usage of its own.
func addFlag(cmd *cobra.Command, settings *config.Settings, name, usage string) {
	settings.AddFlags(cmd.Flags(), name)
	cmd.Flags().Lookup(name).Usage = usage
}

// refuseFlags names the first of the flags that was given.
func refuseFlags(cmd *cobra.Command, why string, names ...string) error {
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s (or %s) %s", name, config.VariableOf(name), why)
		}
	}
	return nil
}
