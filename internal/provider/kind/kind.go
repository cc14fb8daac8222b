// Package kind provides new, sealed kind clusters, on this host or in a VM.
package kind

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/install"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/provider"
	"github.com/claimcheck/claimcheck/internal/provider/kind/cluster"
	"github.com/claimcheck/claimcheck/internal/provider/vm"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/progress"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const logsTimeout = 30 * time.Second

// Provider boots a cluster for each request.
type Provider struct {
	settings config.Settings
	// Images is nil until Connect.
	Images *images.Builder
	// driver, if set, takes the place of the reference driver.
	driver *install.Source
	// next, if set, is that driver's next release.
	next *install.Source
	// loaded are the images of --load-image, and found all of the driver's when the job began.
	loaded, found []images.Image
	// parcel is set inside a VM, where nothing is built and none of the driver's files is read.
	parcel *parcel
}

// New reads the user's driver, if there is one. It does not touch the engine.
func New(settings config.Settings) (p *Provider, err error) {
	p = &Provider{settings: settings}
	if len(settings.Install)+len(settings.Values)+len(settings.Set) > 0 {
		p.driver, err = install.Read(settings.Install, settings.Values, settings.Set)
	}
	if err == nil && len(settings.InstallNext) > 0 {
		if p.next, err = install.Read(settings.InstallNext, settings.Values, settings.Set); err != nil {
			err = fmt.Errorf("--install-next: %w", err)
		}
	}
	if err == nil && settings.VM.IsVM() {
		err = p.suitsVM()
	}
	return p, err
}

// Connect checks the engine, and gets the driver's images.
func (p *Provider) Connect(ctx context.Context, log progress.Log) (err error) {
	if p.Images, err = images.NewBuilder(ctx, p.settings.Registry, log); err != nil {
		return err
	}
	if p.settings.VM.IsVM() {
		if _, err := vm.Find(p.Images.Engine.Arch(), p.settings.Emulate); err != nil {
			return fmt.Errorf("--vm: %w", err)
		}
	} else if p.Images.Engine.Rootless() {
		return errors.New("the Docker engine is rootless, and the nodes need loop devices and mounts; use an engine that runs as root, or give run or matrix --vm cgroup-v2")
	}
	for _, name := range p.settings.LoadImages {
		image, err := p.Images.Local(ctx, name)
		if err != nil {
			return fmt.Errorf("--load-image: %w", err)
		}
		p.loaded = append(p.loaded, image)
	}
	found, err := p.gather(ctx, p.driver, versions.Newest(), log)
	if p.found = found.Images; err == nil {
		_, err = p.gather(ctx, p.next, versions.Newest(), log)
	}
	return err
}

// FitProcsToEngine returns the number of specs at once that suits the engine's cores. A VM's run starts from it too.
func (p *Provider) FitProcsToEngine() int {
	p.settings.Procs = p.settings.Breadth.Procs(p.Images.Engine.NCPU)
	return p.settings.Procs
}

// Cluster is the one that a request names.
func (p *Provider) Cluster(request provider.Request) cluster.Cluster {
	return cluster.Cluster{Name: request.Name, Cache: p.Images.Cache, Log: request.Log, Stretch: p.settings.Scale.AtLeast}
}

// Preview names the version and the driver.
func (p *Provider) Preview(node images.Node) provider.Preview {
	lines := []string{"Plan for Kubernetes " + node.Version.Minor + ", in a new cluster with " + p.driver.String() + ":"}
	if untested := p.settings.Config.Untested; len(untested) > 0 {
		lines = append(lines, "  "+results.UntestedMessage(untested))
	}
	return provider.Preview{Lines: lines}
}

// CanHave is false for a profile that the user's driver could not be installed in.
func (p *Provider) CanHave(profile versions.Profile) bool {
	return p.driver == nil || !profile.ReferenceOnly()
}

// Acquire boots a cluster, and finds out about its driver as in any other.
func (p *Provider) Acquire(ctx context.Context, request provider.Request) (target.Target, error) {
	if _, err := p.Boot(ctx, request); err != nil {
		return target.Target{}, err
	}
	settings := p.settings.ForTarget
	settings.Kubeconfig, settings.AllowDisruptive = p.Cluster(request).Kubeconfig(), true
	// The nodes hold the workload image already, and cannot reach a registry.
	settings.Registry = ""
	if p.driver == nil {
		settings.StorageClass = driver.StorageClass
	}
	found, err := target.Discover(ctx, settings)
	found.Disposable = !p.settings.Keep
	return found, err
}

// Boot builds what is missing, and creates the cluster. For one that this process has booted, it repeats the steps.
func (p *Provider) Boot(ctx context.Context, request provider.Request) (description kube.Description, err error) {
	c, node := p.Cluster(request), request.Node
	if !config.MachineOf(p.Images.Engine.CgroupVersion).Boots(node.Version) {
		return description, images.UnavailableError{Reason: vm.OnlyInVM(node.Version, errors.New("use run or matrix, without --vm none"))}
	}
	if profile := request.Profile; !profile.Suits(node.Version) {
		return description, fmt.Errorf("the profile %s is for Kubernetes %s; choose another", profile.Name, versions.Span(profile.Suits))
	} else if !p.CanHave(profile) {
		return description, fmt.Errorf("the profile %s is for the reference driver; drop --install, or choose another", profile.Name)
	}
	if !c.Ours() {
		if err := c.CheckNameIsFree(ctx); err != nil {
			return description, err
		}
	}
	needed, err := p.pack(ctx, request)
	if err != nil {
		return description, err
	}
	for _, next := range request.Next {
		if _, err := p.release(ctx, next); err != nil {
			return description, err
		}
	}
	description, err = c.Up(ctx, p.options(request, needed))
	return description, withLogs(ctx, err, c, request, "boot-"+request.Profile.Name)
}

func (p *Provider) options(request provider.Request, needed parcel) cluster.Options {
	settings := p.settings
	return cluster.Options{
		Version: request.Node.Version, Profile: request.Profile, Images: needed.Set, CustomNode: request.Node.Custom != "", Open: settings.OpenNetwork,
		Driver: p.driver, Steps: needed.Steps, Load: needed.Images, Fault: settings.Fault, Filesystem: settings.Filesystem, StockTiming: settings.StockTiming, NoTap: settings.NoTap,
		Timeout: settings.Scale.Of(cluster.BootTimeout), Executable: p.Images.Executable}
}

// withLogs saves the nodes' logs under a name, if there is a failure for them to explain.
func withLogs(ctx context.Context, failure error, c cluster.Cluster, request provider.Request, name string) error {
	if failure == nil || ctx.Err() != nil || request.EvidenceDir == "" {
		return failure
	}
	return errors.Join(failure, saveLogs(ctx, c, request, name))
}

func saveLogs(ctx context.Context, c cluster.Cluster, request provider.Request, name string) error {
	ctx, cancel := context.WithTimeout(ctx, logsTimeout)
	defer cancel()
	if err := os.MkdirAll(request.EvidenceDir, 0o755); err != nil {
		return err
	}
	path := filepath.Join(request.EvidenceDir, name+".log")
	request.Log.Say("saving the nodes' logs in " + path)
	// With --repeat, an earlier round's boot may have failed too.
	earlier, _ := os.ReadFile(path)
	return os.WriteFile(path, append(earlier, redact.Text(c.Logs(ctx))...), 0o644)
}

// Release removes the cluster, or with --keep says how to reach it.
func (p *Provider) Release(ctx context.Context, request provider.Request) error {
	c := p.Cluster(request)
	if !p.settings.Keep {
		return c.Down(ctx)
	}
	c.Keep()
	exists, err := c.Exists(context.WithoutCancel(ctx))
	if exists {
		request.Log.Say(fmt.Sprintf("kept %s. Its kubeconfig is %s. Remove it with: claimcheck cluster down --name %s", c.Name, c.Kubeconfig(), c.Name))
	}
	return err
}

// Inputs digests the user's driver: its files, its images and its config.
func (p *Provider) Inputs() string {
	given, _ := json.Marshal(p.settings.Config)
	inputs := []string{string(given)}
	if p.driver != nil {
		inputs = append(inputs, p.driver.Key)
	}
	for _, image := range p.found {
		inputs = append(inputs, image.Archive)
	}
	return cache.Key(inputs...)
}
