package kind

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/provider"
	"github.com/claimcheck/claimcheck/internal/provider/vm"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// emulatedProcs is the number of specs for each core, where there is no KVM.
const emulatedProcs = 3

// machineFor says which VM the version runs in, if any.
func (p *Provider) machineFor(v versions.Version) config.Machine {
	switch {
	case p.settings.VM != config.AutoVM:
		return p.settings.VM
	case config.MachineOf(p.Images.Engine.CgroupVersion).Boots(v):
		return config.NoVM
	}
	return config.MachineFor(v)
}

// suitsVM refuses what needs the host's network or files.
func (p *Provider) suitsVM() error {
	switch {
	case p.settings.Keep:
		return errors.New("a VM ends with the run, so drop --keep")
	case p.settings.OpenNetwork:
		return errors.New("a VM has no network, so drop --open-network")
	case p.driver != nil && p.driver.HasScript:
		return errors.New("a VM lacks the programs that a script needs, so give --install manifests or a chart")
	case len(p.settings.Config.ListVolumes) > 0:
		return errors.New("a VM lacks the programs that listVolumes needs, so leave it out of the driver config")
	}
	return nil
}

// Guest packs the images and the driver for a VM, if the user or the version asks for one.
func (p *Provider) Guest(ctx context.Context, request provider.Request) (_ *provider.Guest, err error) {
	version := request.Node.Version
	mode := p.machineFor(version)
	if mode == config.NoVM {
		return nil, nil
	} else if !mode.Boots(version) {
		needed := config.MachineFor(version)
		return nil, images.UnavailableError{Reason: fmt.Sprintf("Kubernetes %s needs %s; give --vm %s", version.Minor, needed.Cgroup(), needed)}
	}
	machine := vm.Machine{Mode: mode, Scratch: p.Images.Cache.Path("work")}
	machine.QEMU, err = vm.Find(p.Images.Engine.Arch(), p.settings.Emulate)
	if err = errors.Join(p.suitsVM(), err); err != nil {
		return nil, err
	}
	packed, err := p.pack(ctx, request)
	if err != nil {
		return nil, err
	}
	if machine.System, err = p.Images.Machine(ctx, packed.Set.Source); err != nil {
		return nil, err
	}
	if err := machine.QEMU.Try(ctx, machine.System); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		request.Log.Say(fmt.Sprintf("warning: a VM %s does not start on this host, so it is emulated, and about ten times slower: %v", machine.QEMU, err))
		machine.QEMU = machine.QEMU.Emulated()
	}
	nodeImage, err := p.Images.Local(ctx, packed.Set.Node)
	if err != nil {
		return nil, err
	}
	machine.NodeImage, machine.Files = nodeImage.Archive, packed.relocate()
	guest := &provider.Guest{Machine: machine, Settings: p.settingsIn(machine.QEMU)}
	guest.Parcel, err = json.Marshal(packed)
	return guest, err
}

// settingsIn are the job's, as they suit a VM's pace.
func (p *Provider) settingsIn(qemu vm.QEMU) config.Settings {
	settings := p.settings
	settings.Scale = settings.Scale.Times(config.Scale(qemu.Scale()))
	if qemu.Emulates() {
		settings.Procs = min(settings.Procs, emulatedProcs*qemu.CPUs())
	}
	return settings
}

// relocate lists the files that a guest needs, and makes the parcel name the guest's copies.
func (p *parcel) relocate() []vm.File {
	files := []vm.File{{Name: vm.Program, Path: p.Set.Agent}}
	lacking := p.Set.ToLoad(true)
	archives := slices.DeleteFunc(p.Set.Archives(), func(image *images.Image) bool { return !slices.Contains(lacking, *image) })
	for i := range p.Images {
		archives = append(archives, &p.Images[i])
	}
	for i, image := range archives {
		name := fmt.Sprintf("image-%d.tar", i)
		files = append(files, vm.File{Name: name, Path: image.Archive})
		image.Archive = name
	}
	p.Set.Agent = vm.Program
	return files
}

// Unpack is the provider inside a VM.
func Unpack(settings config.Settings, packed json.RawMessage, executable string) (provider.Provider, error) {
	p := &Provider{settings: settings, parcel: new(parcel),
		Images: &images.Builder{Cache: cache.Dir(filepath.Join(filepath.Dir(executable), "cache")), Executable: executable}}
	err := json.Unmarshal(packed, p.parcel)
	p.driver = p.parcel.Driver
	return p, err
}
