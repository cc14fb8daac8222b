package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/provider/vm"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const (
	// emulatedProcs is the number of specs for each core, where there is no KVM.
	emulatedProcs = 3
	// longestSilence is scaled too. A guest that has booted speaks several times a minute.
	longestSilence = 5 * time.Minute
)

// vmFor says which VM the version runs in, if any.
func (k Kind) vmFor(v versions.Version) vm.Mode {
	switch {
	case k.VM != vm.Auto:
		return k.VM
	case vm.ModeOf(k.Images.Engine.CgroupVersion).Boots(v):
		return vm.None
	}
	return vm.CgroupV1
}

// SuitsVM refuses what needs the host's network or files.
func (k Kind) SuitsVM() error {
	switch {
	case k.Keep:
		return errors.New("a VM ends with the run, so drop --keep")
	case k.Open:
		return errors.New("a VM has no network, so drop --open-network")
	case k.Driver != nil && k.Driver.HasScript:
		return errors.New("a VM lacks the programs that a script needs, so give --install manifests or a chart")
	case len(k.Options.Config.ListVolumes) > 0:
		return errors.New("a VM lacks the programs that listVolumes needs, so leave it out of the driver config")
	}
	return nil
}

// runInVM has a guest carry out the column, and keeps the report in step with it.
func (c column) runInVM(ctx context.Context, kind Kind, mode vm.Mode) {
	machine, err := c.prepareVM(ctx, kind, mode)
	var booted bool
	if err == nil {
		name := fmt.Sprintf("%s, %s", mode, machine.QEMU)
		err = c.log.Step("the VM ("+name+")", func() error {
			ctx, cancel := context.WithCancelCause(ctx)
			defer cancel(nil)
			limit := vmScale(kind, machine.QEMU).Of(longestSilence)
			silence := time.AfterFunc(limit, func() { cancel(fmt.Errorf("the VM said nothing for %s", limit)) })
			defer silence.Stop()
			err := machine.Run(ctx, func(port io.Reader) error {
				return c.follow(port, name, func() {
					booted = true
					silence.Reset(limit)
				})
			})
			return errors.Join(context.Cause(ctx), err)
		})
	}
	var unavailable images.UnavailableError
	switch {
	case ctx.Err() != nil || err == nil:
	case errors.As(err, &unavailable):
		c.markUnavailable(unavailable.Reason)
	case kind.VM == vm.Auto && !booted:
		c.markUnavailable(vm.OnlyInVM(c.node.Version, err))
	default:
		c.fail("the VM did not finish: " + err.Error())
	}
}

func vmScale(kind Kind, qemu vm.QEMU) target.Scale {
	return kind.Options.Scale.Times(target.Scale(qemu.Scale()))
}

func (c column) prepareVM(ctx context.Context, kind Kind, mode vm.Mode) (machine vm.Machine, err error) {
	if !mode.Boots(c.node.Version) {
		return machine, images.UnavailableError{Reason: fmt.Sprintf("Kubernetes %s needs cgroup v1; give --vm %s", c.node.Version.Minor, vm.CgroupV1)}
	}
	machine = vm.Machine{Mode: mode, Scratch: kind.Images.Cache.Path("work")}
	machine.QEMU, err = vm.Find(kind.Images.Engine.Arch(), kind.Emulate)
	if err = errors.Join(kind.SuitsVM(), err); err != nil {
		return machine, err
	}
	set, err := kind.prepare(ctx, c.node, c.log)
	if err != nil {
		return machine, err
	}
	if machine.System, err = kind.Images.Machine(ctx, set.Source); err != nil {
		return machine, err
	}
	nodeImage, err := kind.Images.Local(ctx, set.Node)
	if err != nil {
		return machine, err
	}
	machine.NodeImage = nodeImage.Archive

	found, err := kind.Gather(ctx, c.node.Version, c.log)
	if err != nil {
		return machine, err
	}
	guest := order{Kind: kind, Job: c.job, Node: c.node, Run: c.entry.read()}
	guest.Kind.Options.Scale, guest.Kind.Prepared, guest.Kind.Gathered = vmScale(kind, machine.QEMU), &set, &found
	// The VM has memory for one cluster.
	guest.Job.Clusters, guest.Job.Overlap = nil, false
	if machine.QEMU.Emulates() {
		guest.Job.Procs = min(guest.Job.Procs, emulatedProcs*machine.QEMU.CPUs())
	}
	machine.Files, err = guest.files()
	return machine, err
}

// follow takes the guest's messages until the last.
func (c column) follow(port io.Reader, name string, heard func()) error {
	folder, err := os.OpenRoot(c.job.ReportDir)
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	for messages := json.NewDecoder(port); ; {
		var m message
		if err := messages.Decode(&m); err != nil {
			return fmt.Errorf("it stopped before its job had ended: %w", err)
		}
		heard()
		switch {
		case m.Line != "":
			c.log.Say(m.Line)
		case m.Path != "":
			if err := errors.Join(folder.MkdirAll(filepath.Dir(m.Path), 0o755), folder.WriteFile(m.Path, m.Content, 0o644)); err != nil {
				return err
			}
		case m.Run != nil:
			c.entry.update(func(run *results.Run) {
				// Whatever the guest leaves goes with it.
				clean := run.CleanedUp
				*run = *m.Run
				run.CleanedUp, run.Environment.VM = clean, name
			})
		case m.Done:
			return nil
		}
	}
}
