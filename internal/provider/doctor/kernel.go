package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
	"github.com/claimcheck/claimcheck/internal/sys/proc"
)

const neededInstances, neededWatches = 256, 65536

// machine is what the engine's machine says of itself.
type machine struct {
	// features lists its filesystems, its miscellaneous devices, and the modules that it has or can load.
	features           []string
	instances, watches int
	freeDisk           int64
}

// survey prints the numbers of a machine and then its features. It is given a folder on the engine's disk.
const survey = `cat /proc/sys/fs/inotify/max_user_instances /proc/sys/fs/inotify/max_user_watches
df -Pk "$1" 2>/dev/null | { read -r _; read -r _ _ _ free _; echo "${free:--1}"; }
cat /proc/filesystems /proc/misc; ls /sys/module
cat "/lib/modules/$(uname -r)/modules.dep" "/lib/modules/$(uname -r)/modules.builtin" 2>/dev/null | sed 's|\.ko.*||; s|.*/||; y|-|_|'`

// look asks from inside a container, since under Docker Desktop the engine has a kernel and a disk of its own.
// Until there is an image for that, it asks this machine if the kernel is the same.
func look(ctx context.Context, info engine.Info) (machine, error) {
	cmd := proc.Command(ctx, "sh", "-c", survey, "sh", info.DockerRootDir)
	if image := images.AnyDebian(ctx); image != "" {
		cmd = proc.Command(ctx, "docker", "run", "--rm", "--network=none", "--volume=/lib/modules:/lib/modules:ro", "--entrypoint=sh", image, "-c", survey, "sh", "/")
	} else if release, _ := os.ReadFile("/proc/sys/kernel/osrelease"); strings.TrimSpace(string(release)) != info.KernelVersion {
		return machine{}, fmt.Errorf("the engine has a kernel of its own (%s), and no image to examine it from; run this again after a first run", info.KernelVersion)
	}
	printed, err := proc.Output(cmd)
	if err != nil {
		return machine{}, errors.New("the engine's kernel could not be examined: " + proc.Tail(err.Error(), 1))
	}
	return parseSurvey(printed)
}

func parseSurvey(printed string) (m machine, err error) {
	if _, err := fmt.Sscan(printed, &m.instances, &m.watches, &m.freeDisk); err != nil {
		return m, fmt.Errorf("the engine's kernel could not be examined: %w", err)
	}
	m.features, m.freeDisk = strings.Fields(printed)[3:], m.freeDisk<<10
	return m, nil
}

func (m machine) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(m.features, name) })
}

func (m machine) examine() []Finding {
	nfs, crypt := m.has("nfs4", "nfsv4"), m.has("dm_crypt")
	withoutFUSE := Problem
	if nfs && crypt {
		withoutFUSE = OK
	}
	inotify := strconv.Itoa(m.instances) + " instances, " + strconv.Itoa(m.watches) + " watches"
	disk := fmt.Sprintf("%d GiB free for the engine", m.freeDisk/gib)
	room := judge("disk", m.freeDisk >= neededDisk, disk, Warning,
		fmt.Sprintf("%s; free %d GiB, as by removing the claimcheck.invalid images of versions that you no longer run", disk, neededDisk/gib))
	if m.freeDisk < 0 {
		room.Text = "the engine's disk cannot be seen from here; run this again after a first run"
	}
	return []Finding{
		judge("loop devices", m.has("loop-control", "loop"), "available", Problem, "missing; install your kernel's extra modules, or give --vm cgroup-v2"),
		judge("XFS", m.has("xfs"), "available", Problem, "missing; install your kernel's extra modules, or give --vm cgroup-v2"),
		judge("FUSE", m.has("fuse"), "available", withoutFUSE, "missing, which matters only without NFS or dm-crypt; install your kernel's extra modules"),
		judge("NFS", nfs, "the kernel's client", Warning, "the kernel has no client, so runs use one through FUSE; to test the kernel's, give --vm cgroup-v2"),
		judge("dm-crypt", crypt, "available", Warning, "missing, so runs decrypt in user space; to test dm-crypt, give --vm cgroup-v2"),
		judge("inotify", m.instances >= neededInstances && m.watches >= neededWatches, inotify, Warning,
			inotify+", too few for several clusters; run `sudo sysctl fs.inotify.max_user_instances=1024 fs.inotify.max_user_watches=524288`"),
		room,
	}
}
