package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/install"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/provider/kind/cluster"
	"github.com/claimcheck/claimcheck/internal/provider/vm"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const bootLogsTimeout = 30 * time.Second

// Kind provides new kind clusters.
type Kind struct {
	Images *images.Builder `json:"-"`
	Source images.Source
	// Prepared, if set, are the images, and nothing is built.
	Prepared *images.Set
	// Emulate keeps a VM from using KVM.
	VM      vm.Mode
	Emulate bool
	// Keep leaves the clusters running, and Open leaves out their network seal.
	Keep, Open bool
	// Driver, if set, takes the place of the reference driver. Load are images for it.
	Driver *install.Source
	Load   []images.Image
	// Gathered, if set, is the driver for the one version that is run, and none of its files is read.
	Gathered *Installation
	// Found are the driver's images when the job began.
	Found []images.Image
	// Fault names a defect to seed in the reference driver.
	Fault string
	// Filesystem is that of the reference driver's class, if not its default.
	Filesystem string
	// Options are for each cluster, which supplies its own kubeconfig.
	Options target.Options
}

func (k Kind) cluster(request Request) cluster.Cluster {
	return cluster.Cluster{Name: request.Name, Cache: k.Images.Cache, Log: request.Log, Stretch: max(k.Options.Scale, 1).Of}
}

// CanHave is false for a profile that the user's driver could not be installed in.
func (k Kind) CanHave(profile versions.Profile) bool {
	return k.Driver == nil || !profile.ReferenceOnly()
}

// Acquire boots a cluster, and finds out about its driver as in any other.
func (k Kind) Acquire(ctx context.Context, request Request) (target.Target, error) {
	if _, err := k.Boot(ctx, request); err != nil {
		return target.Target{}, err
	}
	options := k.Options
	options.Kubeconfig, options.Disposable, options.AllowDisruptive = k.cluster(request).Kubeconfig(), !k.Keep, true
	// The nodes hold the workload image already, and cannot reach a registry.
	options.Registry = ""
	return target.Discover(ctx, options)
}

// Boot builds what is missing, and creates the cluster.
func (k Kind) Boot(ctx context.Context, request Request) (description kube.Description, err error) {
	c, node := k.cluster(request), request.Node
	if !vm.ModeOf(k.Images.Engine.CgroupVersion).Boots(node.Version) {
		return description, images.UnavailableError{Reason: vm.OnlyInVM(node.Version, errors.New("use run or matrix, without --vm none"))}
	}
	if profile := request.Profile; !profile.Suits(node.Version) {
		return description, fmt.Errorf("the profile %s is for Kubernetes %s; choose another", profile.Name, versions.Span(profile.Suits))
	} else if !k.CanHave(profile) {
		return description, fmt.Errorf("the profile %s is for the reference driver; drop --install, or choose another", profile.Name)
	}
	if err := c.CheckNameIsFree(ctx); err != nil {
		return description, err
	}
	set, err := k.prepare(ctx, node, request.Log)
	if err != nil {
		return description, err
	}
	found, err := k.Gather(ctx, node.Version, request.Log)
	if err != nil {
		return description, err
	}
	description, err = c.Up(ctx, cluster.Options{
		Version: node.Version, Profile: request.Profile, Images: set, CustomNode: node.Custom != "", Open: k.Open,
		Driver: k.Driver, Steps: found.Steps, Load: found.Images, Fault: k.Fault, Filesystem: k.Filesystem, StockTiming: k.Options.StockTiming,
		Timeout: k.Options.Scale.Of(cluster.BootTimeout), Executable: k.Images.Executable})
	if err != nil && ctx.Err() == nil && request.EvidenceDir != "" {
		err = errors.Join(err, saveBootLogs(ctx, c, request))
	}
	return description, err
}

func (k Kind) prepare(ctx context.Context, node images.Node, log progress.Log) (images.Set, error) {
	if k.Prepared != nil {
		return *k.Prepared, nil
	}
	node.Open = k.Open
	source, why, err := k.Images.Choose(ctx, k.Source, node)
	if err != nil {
		return images.Set{}, err
	}
	log.Say(fmt.Sprintf("images: %s (%s)", source, why))
	return k.Images.Prepare(ctx, source, node)
}

func saveBootLogs(ctx context.Context, c cluster.Cluster, request Request) error {
	ctx, cancel := context.WithTimeout(ctx, bootLogsTimeout)
	defer cancel()
	if err := os.MkdirAll(request.EvidenceDir, 0o755); err != nil {
		return err
	}
	path := filepath.Join(request.EvidenceDir, "boot-"+request.Profile.Name+".log")
	request.Log.Say("saving the nodes' logs in " + path)
	// With --repeat, an earlier round's boot may have failed too.
	earlier, _ := os.ReadFile(path)
	return os.WriteFile(path, append(earlier, redact.Text(c.Logs(ctx))...), 0o644)
}

// Release removes the cluster, or with Keep says how to reach it.
func (k Kind) Release(ctx context.Context, request Request) error {
	c := k.cluster(request)
	if !k.Keep {
		return c.Down(ctx)
	}
	c.Keep()
	exists, err := c.Exists(context.WithoutCancel(ctx))
	if exists {
		request.Log.Say(fmt.Sprintf("kept %s. Its kubeconfig is %s. Remove it with: claimcheck cluster down --name %s", c.Name, c.Kubeconfig(), c.Name))
	}
	return err
}

// Flags name the version and the images.
func (k Kind) Flags(node images.Node) []string {
	flags := []string{"--kubernetes", node.Version.Minor}
	if node.Custom != "" {
		flags = []string{"--node-image", node.Custom}
	}
	if k.Source != images.Auto {
		flags = append(flags, "--images", string(k.Source))
	}
	if k.Driver != nil {
		flags = append(flags, k.Driver.Flags()...)
	}
	for _, image := range k.Load {
		flags = append(flags, "--load-image", image.Name)
	}
	if k.Fault != "" {
		flags = append(flags, "--fault", k.Fault)
	}
	if k.Filesystem != "" {
		flags = append(flags, "--filesystem", k.Filesystem)
	}
	if k.Emulate {
		flags = append(flags, "--vm-emulate")
	}
	if k.VM != vm.Auto {
		flags = append(flags, "--vm", string(k.VM))
	}
	if k.Open {
		flags = append(flags, "--open-network")
	}
	return flags
}

// Inputs digests the user's driver: its files, its images and its config.
func (k Kind) Inputs() string {
	config, _ := json.Marshal(k.Options.Config)
	inputs := []string{string(config)}
	if k.Driver != nil {
		inputs = append(inputs, k.Driver.Key)
	}
	for _, image := range slices.Concat(k.Load, k.Found) {
		inputs = append(inputs, image.Archive)
	}
	return cache.Key(inputs...)
}
