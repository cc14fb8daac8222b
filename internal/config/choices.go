package config

import (
	"strings"

	"github.com/claimcheck/claimcheck/internal/versions"
)

// ImageSource is where the images of new clusters come from.
type ImageSource string

// The sources.
const (
	AutoImages   ImageSource = "auto"
	FromRegistry ImageSource = "registry"
	FromPackages ImageSource = "packages"
)

// Machine is the cgroup version of a machine, as --vm spells it.
type Machine string

// The machines. AutoVM has a VM only for a version that the host cannot boot.
const (
	AutoVM   Machine = ""
	NoVM     Machine = "none"
	CgroupV1 Machine = "cgroup-v1"
	CgroupV2 Machine = "cgroup-v2"
)

// Filesystems are those that the reference driver makes, its default first.
var Filesystems = []string{"xfs", "ext4"}

// MachineOf is that of an engine which reports this cgroup version.
func MachineOf(cgroupVersion string) Machine {
	if cgroupVersion == "2" {
		return CgroupV2
	}
	return CgroupV1
}

// MachineFor is the one that suits the version best.
func MachineFor(v versions.Version) Machine {
	if v.Has(versions.CgroupV2) {
		return CgroupV2
	}
	return CgroupV1
}

// Boots reports whether the version's kubelet starts on such a machine.
func (m Machine) Boots(v versions.Version) bool {
	return (m != CgroupV1 || v.Has(versions.CgroupV1)) && (m != CgroupV2 || v.Has(versions.CgroupV2))
}

// Cgroup is as people write it, such as "cgroup v1".
func (m Machine) Cgroup() string { return strings.ReplaceAll(string(m), "-", " ") }

// IsVM reports whether it asks for a VM whatever the host.
func (m Machine) IsVM() bool { return m == CgroupV1 || m == CgroupV2 }
