package target

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/images/stock"
)

// ScaleVariable stretches the waits. Specs read it as they are registered, which is before they have a target.
const ScaleVariable = "CLAIMCHECK_TIMEOUT_SCALE"

const smallestScale, largestScale = 0.01, 1000

// UsualWait is the limit of one wait at scale 1. It is longer than the kubelet's slowest periodic sync, which comes every 90 s.
const UsualWait = 2 * time.Minute

// Scale stretches every wait. Zero is as 1.
type Scale float64

// ParseScale reads the value of --timeout-scale.
func ParseScale(text string) (Scale, error) {
	if text == "" {
		return 1, nil
	}
	scale, err := strconv.ParseFloat(text, 64)
	if inRange := scale >= smallestScale && scale <= largestScale; err != nil || !inRange {
		return 1, fmt.Errorf("the timeout scale %q is not a number from %v to %v; 2 doubles every wait", text, smallestScale, largestScale)
	}
	return Scale(scale), nil
}

// Of stretches a wait.
func (s Scale) Of(wait time.Duration) time.Duration {
	if s == 0 {
		return wait
	}
	return time.Duration(float64(wait) * float64(s))
}

// Times is a larger scale, up to the largest.
func (s Scale) Times(factor Scale) Scale { return min(cmp.Or(s, 1)*factor, largestScale) }

func (s Scale) String() string { return strconv.FormatFloat(float64(s), 'g', -1, 64) }

// Options are what the user says about a target.
type Options struct {
	Kubeconfig, Context string
	// StorageClass takes the place of the config's.
	StorageClass string
	Config       driverconfig.Config
	Scale        Scale
	// AllowDisruptive admits the specs that reach beyond their own namespace.
	AllowDisruptive bool
	// StockTiming leaves every timer at its default, and prompts no controller.
	StockTiming bool
	// Registry takes the place of the workload image's.
	Registry   string
	PullSecret corev1.SecretReference
	// Disposable says that the cluster is removed after the run, with all that is in it.
	Disposable bool
}

// NamesClass reports whether there is a class to test.
func (o Options) NamesClass() bool {
	return o.StorageClass != "" || o.Config.StorageClass != "" || o.Config.Class != nil
}

// Settings are Options as they are typed, in flags or variables.
type Settings struct {
	Kubeconfig, Context, StorageClass, DriverConfig, TimeoutScale, Registry, PullSecret string
	AllowDisruptive, StockTiming                                                        bool
}

// choosing are the variables without which something else would be tested, or less be asked of it.
var choosing = []string{"KUBECONFIG", "CONTEXT", "STORAGE_CLASS", "DRIVER_CONFIG", "INSTALL", "NODE_IMAGE", "FAULT", "FILESYSTEM",
	"KUBERNETES", "FROM", "TO", "NAME", "SPEC", "LABEL_FILTER", "REQUIRE"}

// CheckNotEmpty refuses such a variable if it is set to nothing, which is what CI makes of one that it does not know.
func CheckNotEmpty(variable string) error {
	if value, set := os.LookupEnv(variable); set && strings.TrimSpace(value) == "" && slices.Contains(choosing, strings.TrimPrefix(variable, "CLAIMCHECK_")) {
		return fmt.Errorf("%s is set but empty; give it a value, or unset it", variable)
	}
	return nil
}

// SettingsFromEnvironment reads the variables that stand for the flags of `claimcheck run`.
func SettingsFromEnvironment() Settings {
	get := func(name string) string { return os.Getenv("CLAIMCHECK_" + name) }
	allowed, _ := strconv.ParseBool(get("ALLOW_DISRUPTIVE"))
	stockTiming, _ := strconv.ParseBool(get("STOCK_TIMING"))
	return Settings{StockTiming: stockTiming,
		Kubeconfig: get("KUBECONFIG"), Context: get("CONTEXT"), StorageClass: get("STORAGE_CLASS"), DriverConfig: get("DRIVER_CONFIG"),
		TimeoutScale: os.Getenv(ScaleVariable), Registry: get("IMAGE_REGISTRY"), PullSecret: get("IMAGE_PULL_SECRET"), AllowDisruptive: allowed}
}

// Scale is the one that was given, or with stock timing twice that: one wait may then
// have to outlast two periodic syncs, or the two minutes between volume statistics.
func (s Settings) Scale() (Scale, error) {
	scale, err := ParseScale(s.TimeoutScale)
	if s.StockTiming {
		scale = scale.Times(2)
	}
	return scale, err
}

// Options checks the settings and reads the driver config. It touches no cluster.
func (s Settings) Options() (options Options, err error) {
	options = Options{Kubeconfig: s.Kubeconfig, Context: s.Context, StorageClass: s.StorageClass, AllowDisruptive: s.AllowDisruptive, StockTiming: s.StockTiming}
	var scaleErr, registryErr, secretErr error
	options.Scale, scaleErr = s.Scale()
	options.Registry, registryErr = stock.ParseRegistry(s.Registry)
	if s.PullSecret != "" {
		secret := &options.PullSecret
		if secret.Namespace, secret.Name, _ = strings.Cut(s.PullSecret, "/"); secret.Namespace == "" || secret.Name == "" {
			secretErr = fmt.Errorf("the image pull secret %q is not NAMESPACE/NAME", s.PullSecret)
		}
	}
	if s.DriverConfig != "" {
		options.Config, err = driverconfig.Load(s.DriverConfig)
	}
	if problem := options.Config.ClassProblem; problem != "" && s.StorageClass == "" && options.Config.StorageClass == "" {
		err = fmt.Errorf("the driver config %s: %s; mend that, or give --storage-class", s.DriverConfig, problem)
	}
	if asked := Scale(float64(options.Config.LongestWait) / float64(UsualWait)); asked > 1 {
		options.Scale = max(options.Scale, min(asked, largestScale))
	}
	return options, errors.Join(scaleErr, registryErr, secretErr, err)
}
