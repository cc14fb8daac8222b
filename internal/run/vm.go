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

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/provider"
	"github.com/claimcheck/claimcheck/internal/provider/vm"
	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// longestSilence is scaled too. A guest that has booted speaks several times a minute.
const longestSilence = 5 * time.Minute

// runInVM has a guest carry out the column, and keeps the report in step with it. It is false if the version needs no VM.
func (c column) runInVM(ctx context.Context) bool {
	guest, err := c.job.Clusters.Guest(ctx, c.request(versions.DefaultProfile()))
	if guest == nil && err == nil {
		return false
	}
	var booted bool
	if err == nil {
		booted, err = c.boot(ctx, guest)
	}
	var unavailable images.UnavailableError
	switch {
	case ctx.Err() != nil || err == nil:
	case errors.As(err, &unavailable):
		c.markUnavailable(unavailable.Reason)
	case c.job.VM == config.AutoVM && !booted:
		c.markUnavailable(vm.OnlyInVM(c.node.Version, err))
	default:
		c.fail("the VM did not finish: " + err.Error())
	}
	return true
}

func (c column) boot(ctx context.Context, guest *provider.Guest) (booted bool, err error) {
	sent := order{Job: c.job, Node: c.node, Run: c.entry.read(), Parcel: guest.Parcel}
	// The VM has memory for one cluster.
	sent.Job.Settings, sent.Job.Overlap = guest.Settings, false
	text, err := json.Marshal(sent)
	if err != nil {
		return false, err
	}
	machine := guest.Machine
	machine.Files = append(machine.Files, vm.File{Name: orderFile, Text: text})
	name := fmt.Sprintf("%s, %s", machine.Mode, machine.QEMU)
	err = c.log.Step("the VM ("+name+")", func() error {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		limit := guest.Settings.Scale.Of(longestSilence)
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
	return booted, err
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
