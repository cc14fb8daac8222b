package vm

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/claimcheck/claimcheck/internal/config"
)

const (
	// Memory is what one VM takes at most, in bytes.
	Memory   = 5 << 30
	mostCPUs = 4
	emulator = "tcg"
)

// The descriptors that QEMU inherits. The guest's boot script knows the disks by their order.
const (
	portFD = 3 + iota
	scratchFD
	filesFD
	nodeImageFD
)

// slowClock makes an emulated x86 guest take its time-stamp counter for 15 GHz, so that its clock runs about five
// times slower. At full pace, a cluster's periodic work alone is more than an emulator can do, and Kubernetes's own
// time limits, which no flag stretches, kill the API server. Timers have to follow the tick, as one-shots would fire early.
const slowClock = "tsc=reliable tsc_early_khz=15000000 nohz=off highres=off"

type platform struct {
	program, debian, machine, console string
	// The rest is for emulation. scale stretches the waits by the guest's clock.
	cpu, clock string
	scale      float64
}

var platforms = map[string]platform{
	// No vector extensions beyond those that Go and Debian need: emulated, they are slower than plain code.
	"amd64": {"qemu-system-x86_64", "qemu-system-x86", "q35", "ttyS0", "Nehalem,+aes,+pclmulqdq", slowClock, 3},
	"arm64": {"qemu-system-aarch64", "qemu-system-arm", "virt", "ttyAMA0", "cortex-a72", "", 15},
}

// QEMU is how this machine can run a VM.
type QEMU struct {
	arch, path, accelerator string
}

// Find looks for the QEMU that runs images of the architecture. With emulate, it leaves the hardware's help aside.
func Find(arch string, emulate bool) (QEMU, error) {
	platform, known := platforms[arch]
	if !known {
		return QEMU{}, fmt.Errorf("claimcheck has no VM for %s; use a host with amd64 or arm64", arch)
	}
	path, err := exec.LookPath(platform.program)
	if err != nil {
		return QEMU{}, fmt.Errorf("%s is not on the PATH; install QEMU with `sudo apt-get install %s`, or `brew install qemu`", platform.program, platform.debian)
	}
	q := QEMU{arch: arch, path: path, accelerator: emulator}
	switch {
	case emulate || arch != runtime.GOARCH:
	case runtime.GOOS == "darwin":
		q.accelerator = "hvf"
	case unix.Access("/dev/kvm", unix.R_OK|unix.W_OK) == nil:
		q.accelerator = "kvm"
	}
	return q, nil
}

// Emulates reports whether every instruction is translated, which makes the VM many times slower.
func (q QEMU) Emulates() bool { return q.accelerator == emulator }

// Scale is the factor by which waits have to be stretched in the guest.
func (q QEMU) Scale() float64 {
	if q.Emulates() {
		return platforms[q.arch].scale
	}
	return 1
}

// CPUs is the number that a VM gets.
func (QEMU) CPUs() int { return min(runtime.NumCPU(), mostCPUs) }

func (q QEMU) String() string {
	if q.Emulates() {
		return "emulated"
	}
	return "with " + strings.ToUpper(q.accelerator)
}

// bare are the arguments of a machine that has only the system's kernel and a console.
func (q QEMU) bare(system, kernelLine string) []string {
	platform := platforms[q.arch]
	accelerator, cpu := q.accelerator, "host"
	kernelLine += " console=" + platform.console + " panic=-1 mitigations=off audit=0"
	if q.Emulates() {
		accelerator, cpu = emulator+",thread=multi,tb-size=1024", platform.cpu
		// Fixed addresses let QEMU reuse the code that it has translated.
		kernelLine += " norandmaps init_on_alloc=0 " + platform.clock
	}
	return []string{
		"-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-nic", "none", "-serial", "stdio",
		"-machine", platform.machine, "-accel", accelerator, "-cpu", cpu, "-smp", strconv.Itoa(q.CPUs()), "-m", strconv.Itoa(Memory >> 20),
		"-kernel", filepath.Join(system, "kernel"), "-append", kernelLine,
	}
}

func (q QEMU) arguments(mode config.Machine, system string) []string {
	arguments := append(q.bare(system, fmt.Sprintf("root=/dev/vda rw quiet systemd.unified_cgroup_hierarchy=%t", mode == config.CgroupV2)),
		"-initrd", filepath.Join(system, "initrd"),
		"-device", "virtio-rng-pci", "-device", "virtio-serial-pci", "-chardev", fmt.Sprintf("socket,id=port,fd=%d", portFD), "-device", "virtserialport,chardev=port,name=claimcheck")
	for _, disk := range []string{
		// A comma in a value is written twice.
		strings.ReplaceAll(filepath.Join(system, "root"), ",", ",,") + ",snapshot=on",
		fmt.Sprintf("/dev/fd/%d", scratchFD), fmt.Sprintf("/dev/fd/%d,readonly=on", filesFD), fmt.Sprintf("/dev/fd/%d,readonly=on", nodeImageFD),
	} {
		arguments = append(arguments, "-drive", "if=virtio,format=raw,cache=unsafe,file="+disk)
	}
	return arguments
}
