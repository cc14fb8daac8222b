package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/claimcheck/claimcheck/internal/target"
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

func variableOf(flag string) string {
	return "CLAIMCHECK_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// applyEnvironment sets each flag that the command line left alone from its variable.
func applyEnvironment(flags *pflag.FlagSet) error {
	var failed error
	flags.VisitAll(func(flag *pflag.Flag) {
		name := variableOf(flag.Name)
		if flag.Changed || slices.Contains([]string{"help", "version"}, flag.Name) {
			return
		}
		if err := target.CheckNotEmpty(name); err != nil {
			failed = errors.Join(failed, err)
		} else if value := os.Getenv(name); value != "" {
			if err := flags.Set(flag.Name, value); err != nil {
				failed = errors.Join(failed, fmt.Errorf("%s: %w", name, err))
			}
		}
	})
	return failed
}
