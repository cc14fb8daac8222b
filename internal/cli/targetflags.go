package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/target"
)

func addClusterFlags(cmd *cobra.Command, settings *target.Settings, usage string) {
	cmd.Flags().StringVar(&settings.Kubeconfig, "kubeconfig", "", usage)
	cmd.Flags().StringVar(&settings.Context, "context", "", "the kubeconfig's context to use (default its current one)")
}

func addScaleFlag(cmd *cobra.Command, settings *target.Settings) {
	cmd.Flags().StringVar(&settings.TimeoutScale, "timeout-scale", "1", "stretch every wait by this `factor`")
}

func addTimingFlag(cmd *cobra.Command, settings *target.Settings) {
	cmd.Flags().BoolVar(&settings.StockTiming, "stock-timing", false, "leave every Kubernetes timer at its default, and prompt no controller")
}

func addRegistryFlag(cmd *cobra.Command, settings *target.Settings) {
	cmd.Flags().StringVar(&settings.Registry, "image-registry", "", "take every public image from this `registry`, such as registry.example.com/mirror")
}

// readSettings checks the settings, and passes on what the driver config's reader had to say.
func readSettings(settings target.Settings, log progress.Log) (target.Options, error) {
	options, err := settings.Options()
	for _, warning := range options.Config.Warnings {
		log.Say(fmt.Sprintf("warning: %s: %s", settings.DriverConfig, warning))
	}
	return options, err
}

// rerunFlags repeat the settings that describe the driver, from any folder.
func rerunFlags(settings target.Settings) []string {
	if settings.DriverConfig != "" {
		settings.DriverConfig, _ = filepath.Abs(settings.DriverConfig)
	}
	if settings.TimeoutScale == "1" {
		settings.TimeoutScale = ""
	}
	var flags []string
	for _, flag := range [][]string{
		{"--storage-class", settings.StorageClass}, {"--driver-config", settings.DriverConfig}, {"--timeout-scale", settings.TimeoutScale},
		{"--image-registry", settings.Registry}, {"--image-pull-secret", settings.PullSecret},
	} {
		if flag[1] != "" {
			flags = append(flags, flag...)
		}
	}
	if settings.StockTiming {
		flags = append(flags, "--stock-timing")
	}
	if settings.AllowDisruptive {
		flags = append(flags, "--allow-disruptive")
	}
	return flags
}

// refuseFlags names the first of the flags that was given.
func refuseFlags(cmd *cobra.Command, why string, names ...string) error {
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s (or %s) %s", name, variableOf(name), why)
		}
	}
	return nil
}
