// Package vm boots a disposable Debian machine with QEMU. It has no network, and talks to its parent over one port.
package vm

import (
	"fmt"

	"github.com/claimcheck/claimcheck/internal/versions"
)

// Mode is the cgroup version of a machine, as --vm spells it.
type Mode string

// The modes. Auto has a VM only for a version that the host cannot boot.
const (
	Auto     Mode = ""
	None     Mode = "none"
	CgroupV1 Mode = "cgroup-v1"
	CgroupV2 Mode = "cgroup-v2"
)

// ParseMode reads the value of --vm.
func ParseMode(text string) (Mode, error) {
	switch mode := Mode(text); mode {
	case Auto, None, CgroupV1, CgroupV2:
		return mode, nil
	}
	return None, fmt.Errorf("unknown VM %q; choose %s, %s or %s", text, CgroupV1, CgroupV2, None)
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

// IsVM reports whether the mode asks for a VM whatever the host.
func (m Mode) IsVM() bool { return m == CgroupV1 || m == CgroupV2 }

// OnlyInVM says why the version cannot run on a host with cgroup v2.
func OnlyInVM(v versions.Version, obstacle error) string {
	return fmt.Sprintf("Kubernetes %s needs cgroup v1, which this host can have only in a VM: %v", v.Minor, obstacle)
}
