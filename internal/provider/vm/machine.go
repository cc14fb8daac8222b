// Package vm boots a disposable Debian machine with QEMU. It has no network, and talks to its parent over one port.
package vm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/sys/proc"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// GuestCommand is the hidden command that the guest's boot script runs, in the file named Program.
const (
	GuestCommand = "vm-guest"
	Program      = "claimcheck"
)

const consoleLines = 20

// Machine is one boot of a VM.
type Machine struct {
	QEMU QEMU
	Mode config.Machine
	// System is the folder with the kernel, the initrd and the root disk, which a boot leaves unchanged.
	System string
	// NodeImage is an archive that the guest's engine loads.
	NodeImage string
	Files     []File
	// Scratch is a folder with room for the disks.
	Scratch string
}

// Run boots the machine and gives listen what the guest writes to its port. QEMU has ended by the time that it returns.
// If this process is killed instead, the guest finds the port closed and powers off.
func (m Machine) Run(ctx context.Context, listen func(io.Reader) error) error {
	ours, inherited, err := m.open()
	defer proc.CloseAll(append(inherited, ours)...)
	if err != nil {
		return fmt.Errorf("preparing the VM's disks: %w", err)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var console bytes.Buffer
	cmd := proc.Command(ctx, m.QEMU.path, m.QEMU.arguments(m.Mode, m.System)...)
	cmd.ExtraFiles, cmd.Stdout, cmd.Stderr = inherited, &console, &console
	cmd.Env = append(os.Environ(), "TMPDIR="+m.Scratch)
	// Nothing in the VM is worth a shutdown.
	cmd.Cancel = func() error { return cmd.Process.Kill() }
	if err := cmd.Start(); err != nil {
		return err
	}
	// Or the port would stay open after QEMU has gone.
	proc.CloseAll(inherited...)
	err = listen(ours)
	stop()
	_ = cmd.Wait()
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%w\nThe VM's console ends with:\n%s", err, proc.Tail(string(bytes.ReplaceAll(console.Bytes(), []byte("\r"), nil)), consoleLines))
	if !m.QEMU.Emulates() {
		err = fmt.Errorf("%w\nIf this host cannot run a VM %s, give --vm-emulate", err, m.QEMU)
	}
	return err
}

// open returns our end of the port, and QEMU's files in the order of their descriptors.
func (m Machine) open() (ours *os.File, inherited []*os.File, err error) {
	ours, theirs, portErr := socketPair()
	scratch, scratchErr := namelessFile(m.Scratch)
	files, filesErr := namelessFile(m.Scratch)
	nodeImage, imageErr := os.Open(m.NodeImage)
	if err = errors.Join(portErr, scratchErr, filesErr, imageErr); err == nil {
		err = errors.Join(scratch.Truncate(scratchSize), pack(files, m.Files))
	}
	return ours, []*os.File{theirs, scratch, files, nodeImage}, err
}

func socketPair() (a, b *os.File, err error) {
	// No other child may start, and inherit an end, before both are marked.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	return os.NewFile(uintptr(ends[0]), "port"), os.NewFile(uintptr(ends[1]), "port"), nil
}

// Port is the guest's end. Reading it ends only when the host has gone.
func Port() *os.File {
	syscall.CloseOnExec(portFD)
	return os.NewFile(portFD, "port")
}

// OnlyInVM says why the version cannot run on a host with the other cgroup version.
func OnlyInVM(v versions.Version, obstacle error) string {
	return fmt.Sprintf("Kubernetes %s needs %s, which this host can have only in a VM: %v", v.Minor, config.MachineFor(v).Cgroup(), obstacle)
}
