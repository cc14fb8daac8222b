package config

import (
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/versions/stock"
)

// The flags that commands take together.
var (
	// Selection chooses specs.
	Selection = []string{"label-filter", "spec", "skip"}
	// NewCluster is for every command that boots one.
	NewCluster = []string{"images", "install", "values", "set", "load-image", "fault", "filesystem", "open-network", "no-tap",
		"timeout-scale", "stock-timing", "image-registry"}
)

// flags defines every flag that is a setting. Each writes to s, and has its present value there as its default.
func (s *Settings) flags() *pflag.FlagSet {
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	text := func(into *string, name, usage string) { f.StringVar(into, name, *into, usage) }
	toggle := func(into *bool, name, usage string) { f.BoolVar(into, name, *into, usage) }
	count := func(into *int, name, usage string) { f.IntVar(into, name, *into, usage) }
	list := func(into *[]string, name, usage string) {
		f.StringSliceVar(into, name, *into, usage+"; can be repeated")
	}
	// The values of these may hold commas.
	repeated := func(into *[]string, name, usage string) {
		f.StringArrayVar(into, name, *into, usage+"; can be repeated")
	}

	text(&s.Kubeconfig, "kubeconfig", "use the cluster of this `file`")
	text(&s.Context, "context", "the kubeconfig's context to use (default its current one)")
	text(&s.StorageClass, "storage-class", "the class of your own driver; each spec works with a copy")
	text(&s.DriverConfig, "driver-config", "a `file` that describes your own driver, as claimcheck init writes it")
	f.Var(parsed[Scale]{&s.TimeoutScale, parseScale, Scale.String}, "timeout-scale", "stretch every wait by this `factor`")
	toggle(&s.AllowDisruptive, "allow-disruptive", "with run --kubeconfig, also run the specs labelled cluster-wide")
	toggle(&s.StockTiming, "stock-timing", "leave every Kubernetes timer at its default, and prompt no controller")
	f.Var(parsed[string]{&s.Registry, stock.ParseRegistry, asText}, "image-registry", "take every public image from this `registry`, such as registry.example.com/mirror")
	f.Var(parsed[corev1.SecretReference]{&s.PullSecret, parseSecret, formatSecret}, "image-pull-secret", "with --kubeconfig, pull the pods' image with this Secret, as `NAMESPACE/NAME`")

	f.Var(oneOf(&s.Images, AutoImages, FromRegistry, FromPackages), "images", "where images come from: auto, registry or packages")
	repeated(&s.Install, "install", "install your own driver from this `path`: manifests, a kustomize folder, a Helm chart, or a script that is given KUBECONFIG")
	repeated(&s.InstallNext, "install-next", "replace the driver by its next release from this `path`, in any form that --install takes")
	repeated(&s.Values, "values", "a `file` of values for the chart")
	repeated(&s.Set, "set", "a value for the chart, as `KEY=VALUE`")
	list(&s.LoadImages, "load-image", "load this `image` from the local engine into the nodes, beside those that the manifests name")
	f.Var(oneOf(&s.Fault, faultNames()...), "fault", "install the reference driver with the deliberate defect of this `name`, such as expand-noop")
	f.Var(oneOf(&s.Filesystem, Filesystems...), "filesystem", "the `type` of the reference driver's volumes: xfs (default) or ext4")
	toggle(&s.OpenNetwork, "open-network", "let the cluster reach the outside, for a driver whose backend is there")
	toggle(&s.NoTap, "no-tap", "leave out the proxy that records and disturbs the driver's CSI calls")
	toggle(&s.Keep, "keep", "leave the clusters running")
	f.Var(oneOf(&s.VM, CgroupV1, CgroupV2, NoVM), "vm", "run in a virtual machine of this `kind`: cgroup-v1, cgroup-v2 or none; without this flag, only versions that this host cannot boot use one")
	toggle(&s.Emulate, "vm-emulate", "emulate a VM, on a host whose KVM does not work")

	text(&s.Filter.Labels, "label-filter", "only the specs whose labels match, such as 'core && !expansion'")
	list(&s.Filter.Specs, "spec", "only the specs with this `ID`, or that match a pattern such as 'expansion/*'")
	list(&s.Filter.Skip, "skip", "leave out the specs with this `ID`, or that match a pattern")
	text(&s.Require, "require", "fail the specs that match this label `expression` if they are unsupported")
	count(&s.Procs, "procs", "how many specs run at once in a cluster: five for each of the engine's cores, up to 16")
	count(&s.Jobs, "jobs", "how many versions run side by side")
	count(&s.Repeat, "repeat", "run the specs this many times in random order, and report their failure rates; without --kubeconfig, each round has new clusters")
	text(&s.ReportDir, "report-dir", "the folder for the report and the evidence")
	toggle(&s.DryRun, "dry-run", "print the plan, and change nothing")
	toggle(&s.Resume, "resume", "keep the results in --report-dir, and run only the specs that have none")
	toggle(&s.AllowUnavailable, "allow-unavailable", "give a verdict although some versions cannot run on this host")
	return f
}

func faultNames() (names []string) {
	for _, fault := range driver.Faults() {
		names = append(names, fault.Name)
	}
	return names
}

// AddFlags gives a command the flags of these names, which write to s.
func (s *Settings) AddFlags(to *pflag.FlagSet, names ...string) {
	all := s.flags()
	for _, name := range names {
		to.AddFlag(all.Lookup(name))
	}
}

// Args are the flags of `claimcheck run` that test the same driver in the same way. They select no version and no spec.
func (s Settings) Args() (args []string) {
	usual := Defaults()
	s.ForRun, s.Keep = usual.ForRun, usual.Keep
	defaults := usual.flags()
	s.flags().VisitAll(func(flag *pflag.Flag) {
		list, isList := flag.Value.(pflag.SliceValue)
		switch name := "--" + flag.Name; {
		case flag.DefValue == defaults.Lookup(flag.Name).DefValue:
		case flag.Value.Type() == "bool":
			args = append(args, name)
		case isList:
			for _, value := range list.GetSlice() {
				args = append(args, name, value)
			}
		default:
			args = append(args, name, flag.DefValue)
		}
	})
	return args
}
