// Package config holds all that a user has asked for, as one typed value. Flags and variables are parsed into it
// once. Workers and VMs are given the value itself, and the line that runs a spec again is derived from it.
package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/results"
)

// Settings are those of one command.
type Settings struct {
	ForTarget
	ForCluster
	ForRun
}

// ForTarget is what the user says about the cluster and the driver to test. Specs see this part.
type ForTarget struct {
	Kubeconfig, Context string
	// StorageClass takes the place of the config's.
	StorageClass string
	// DriverConfig is the file that Config was read from.
	DriverConfig string
	Config       driverconfig.Config
	// TimeoutScale is as it was given. Scale stretches the waits, and also allows for stock timing, the driver config and a slow VM.
	TimeoutScale, Scale Scale
	// AllowDisruptive admits the specs that reach beyond their own namespace.
	AllowDisruptive bool
	// StockTiming leaves every timer at its default, and prompts no controller.
	StockTiming bool
	// Registry takes the place of every public image's.
	Registry   string
	PullSecret corev1.SecretReference
	// EvidenceDir gets a folder for each spec that fails. Without it, that is a temporary one.
	EvidenceDir string
}

// ForCluster says what goes into new clusters.
type ForCluster struct {
	Images ImageSource
	// Install, Values and Set describe the user's driver, which takes the place of the reference driver.
	Install, Values, Set, LoadImages []string
	// InstallNext is that driver's next release, for an upgrade.
	InstallNext []string
	// Fault and Filesystem vary the reference driver.
	Fault, Filesystem string
	// Keep leaves the clusters running, and OpenNetwork leaves out their seal.
	Keep, OpenNetwork bool
	VM                Machine
	// NoTap leaves out the proxy on the driver's sockets.
	NoTap bool
	// Emulate keeps a VM from using KVM.
	Emulate bool
}

// ForRun says which specs run, how often, and where the report goes.
type ForRun struct {
	Filter results.Filter
	// Require is a label expression. Its specs fail if they are unsupported.
	Require string
	// Procs is the number of specs at once in a cluster, and Jobs the number of versions at once.
	Procs, Jobs int
	// Breadth gives Procs where the user has not.
	Breadth Breadth
	// Repeat is the number of rounds, each in another order and, if the provider makes them, in new clusters.
	Repeat                           int
	ReportDir                        string
	DryRun, Resume, AllowUnavailable bool
}

// Defaults are the settings of a command with no flags.
func Defaults() Settings {
	return Settings{
		ForTarget{TimeoutScale: 1, Scale: 1},
		ForCluster{Images: AutoImages},
		ForRun{Procs: ofSpecs.Procs(runtime.NumCPU()), Breadth: ofSpecs, Jobs: 1, Repeat: 1, ReportDir: "report"},
	}
}

// SoakDefaults are Defaults for a soak.
func SoakDefaults() Settings {
	settings := Defaults()
	settings.Procs, settings.Breadth = ofHistories.Procs(runtime.NumCPU()), ofHistories
	return settings
}

// Breadth is how many specs or histories run at once.
type Breadth struct{ ForTwoCores, Most int }

// Both are well above the number of cores, since specs mostly wait. A history waits less, and more at once would only make each end later.
var ofSpecs, ofHistories = Breadth{10, 16}, Breadth{5, 8}

// Procs is the number for that many cores.
func (b Breadth) Procs(cores int) int { return min((b.ForTwoCores*max(cores, 1)+1)/2, b.Most) }

// NamesClass reports whether there is a class to test.
func (t ForTarget) NamesClass() bool {
	return t.StorageClass != "" || t.Config.StorageClass != "" || t.Config.Class != nil
}

// Installs reports whether new clusters get a driver of the user's.
func (c ForCluster) Installs() bool { return len(c.Install) > 0 }

// Complete follows the parsing: it reads the driver config, checks the settings against each other, and derives the rest.
// It touches no cluster and no engine.
func (s *Settings) Complete() error {
	if err := errors.Join(s.readDriverConfig(), s.checkReference(), s.checkCounts()); err != nil {
		return err
	}
	s.Filter.Skip = slices.Concat(s.Filter.Skip, s.Config.Skip)
	s.Scale = s.TimeoutScale
	// One wait may then have to outlast two periodic syncs, or the two minutes between volume statistics.
	if s.StockTiming {
		s.Scale = s.Scale.Times(2)
	}
	if asked := Scale(float64(s.Config.LongestWait) / float64(UsualWait)); asked > 1 {
		s.Scale = max(s.Scale, min(asked, largestScale))
	}
	return s.makePathsAbsolute()
}

func (s *Settings) readDriverConfig() (err error) {
	if s.DriverConfig == "" {
		return nil
	}
	s.Config, err = driverconfig.Load(s.DriverConfig)
	if problem := s.Config.ClassProblem; problem != "" && s.StorageClass == "" && s.Config.StorageClass == "" {
		return fmt.Errorf("the driver config %s: %s; mend that, or give --storage-class", s.DriverConfig, problem)
	}
	return err
}

func (c ForCluster) checkReference() error {
	switch {
	case !c.Installs() && len(c.InstallNext) > 0:
		return errors.New("--install-next is the next release of the driver that --install gives; add that")
	case c.Installs() && c.Fault != "":
		return errors.New("--fault is for the reference driver, and --install takes its place; drop one of the two")
	case c.Installs() && c.Filesystem != "":
		return errors.New("--filesystem is for the reference driver; name your own driver's in its class")
	}
	return nil
}

func (s *Settings) checkCounts() error {
	for _, count := range []struct {
		flag  string
		value int
	}{{"procs", s.Procs}, {"jobs", s.Jobs}, {"repeat", s.Repeat}} {
		if count.value < 1 {
			return fmt.Errorf("--%s is %d; it has to be 1 or more", count.flag, count.value)
		}
	}
	if s.Repeat > 1 && s.Keep {
		return errors.New("--repeat makes new clusters for each round, so drop --keep")
	}
	return nil
}

// makePathsAbsolute lets a rerun start in any folder.
func (s *Settings) makePathsAbsolute() (err error) {
	if s.DriverConfig != "" {
		s.DriverConfig, err = filepath.Abs(s.DriverConfig)
	}
	for _, paths := range [][]string{s.Install, s.InstallNext, s.Values} {
		for i := 0; i < len(paths) && err == nil; i++ {
			paths[i], err = filepath.Abs(paths[i])
		}
	}
	return err
}
