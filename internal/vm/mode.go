// Package vm boots a disposable Debian machine with QEMU. It has no network, and talks to its parent over one port.
package vm

import (
	"fmt"

	"github.com/claimcheck/claimcheck/internal/versions"
)

// Mode is the cgroup version of a machine, as --vm spells it.
type Mode string

// The modes. None stands for no VM.
const (
	None     Mode = ""
	CgroupV1 Mode = "cgroup-v1"
	CgroupV2 Mode = "cgroup-v2"
)

// ParseMode reads the value of --vm.
func ParseMode(text string) (Mode, error) {
	switch mode := Mode(text); mode {
	case None, CgroupV1, CgroupV2:
		return mode, nil
	}
	return None, fmt.Errorf("unknown VM %q; choose %s or %s", text, CgroupV1, CgroupV2)
}

// ModeOf is the mode of an engine that reports this cgroup version.
func ModeOf(cgroupVersion string) Mode {
	if cgroupVersion == "2" {
		return CgroupV2
	}
	return CgroupV1
}

// Boots reports whether the version's kubelet starts on such a machine.
func (m Mode) Boots(v versions.Version) bool { return m != CgroupV2 || v.Has(versions.CgroupV2) }
