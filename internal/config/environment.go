package config

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// choosing are the flags without which something else would be tested, or less be asked of it.
var choosing = []string{"kubeconfig", "context", "storage-class", "driver-config", "install", "install-next", "replay", "node-image", "fault", "filesystem",
	"kubernetes", "from", "to", "name", "spec", "label-filter", "require"}

// VariableOf names the variable that stands for a flag.
func VariableOf(flag string) string {
	return "CLAIMCHECK_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// ApplyEnvironment sets each flag that the command line left alone from its variable. One that chooses what is
// tested is refused if it is set to nothing, which is what CI makes of a variable that it does not know.
func ApplyEnvironment(flags *pflag.FlagSet) (failed error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := VariableOf(flag.Name)
		switch value, set := os.LookupEnv(name); {
		case !set || flag.Changed || flag.Name == "help" || flag.Name == "version":
		case strings.TrimSpace(value) == "" && slices.Contains(choosing, flag.Name):
			failed = errors.Join(failed, fmt.Errorf("%s is set but empty; give it a value, or unset it", name))
		case value != "":
			if err := flags.Set(flag.Name, value); err != nil {
				failed = errors.Join(failed, fmt.Errorf("%s: %w", name, err))
			}
		}
	})
	return failed
}

// FromEnvironment is for a suite under `go test`, which has variables and no flags.
func FromEnvironment() (ForTarget, error) {
	s, flags := Defaults(), pflag.NewFlagSet("", pflag.ContinueOnError)
	s.AddFlags(flags, "kubeconfig", "context", "storage-class", "driver-config", "timeout-scale", "allow-disruptive", "stock-timing", "image-registry", "image-pull-secret")
	s.EvidenceDir = os.Getenv(VariableOf("evidence-dir"))
	err := errors.Join(ApplyEnvironment(flags), s.Complete())
	return s.ForTarget, err
}
