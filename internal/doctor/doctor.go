// Package doctor finds out whether a host can run claimcheck, and what to do if not.
package doctor

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/claimcheck/claimcheck/internal/cluster"
	"github.com/claimcheck/claimcheck/internal/engine"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const (
	gib              = 1 << 30
	neededMemory     = 4 * gib
	neededInotifiers = 256
)

// Level says how much a finding matters.
type Level string

// The levels. Only a Problem stops a run.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Problem Level = "problem"
)

// Finding is one fact about the host, with the fix if it needs one.
type Finding struct {
	Subject string
	Level   Level
	Text    string
}

// Examine looks at the engine, its kernel and the image sources.
func Examine(ctx context.Context, builder *images.Builder, source images.Source) []Finding {
	findings := examineEngine(builder.Engine)
	findings = append(findings, examineKernel(os.DirFS("/"), builder.Engine.KernelVersion)...)
	findings = append(findings, examineVersions(ctx, builder, source)...)
	if names, _ := cluster.Names(ctx); len(names) > 0 {
		findings = append(findings, Finding{"clusters", Warning,
			strings.Join(names, ", ") + "; `claimcheck clean` shows which are in use, and removes those of killed runs"})
	}
	return findings
}

func examineEngine(info engine.Info) []Finding {
	found := Finding{"engine", OK, fmt.Sprintf("Docker %s on %s, cgroup v%s", info.ServerVersion, info.Arch(), info.CgroupVersion)}
	if info.Rootless() {
		found.Level = Problem
		found.Text += "; it is rootless, and so has no loop devices. Use an engine that runs as root"
	}
	size := Finding{"size", OK, fmt.Sprintf("%d cores, %.1f GiB of memory", info.NCPU, float64(info.MemTotal)/gib)}
	if info.NCPU < 2 || info.MemTotal < neededMemory {
		size.Level = Warning
		size.Text += fmt.Sprintf("; give the engine 2 cores and %d GiB or more", neededMemory/gib)
	}
	return []Finding{found, size}
}

// examineKernel reads this machine's files, which say something only if the engine runs on the same kernel.
func examineKernel(root fs.FS, engineKernel string) []Finding {
	read := func(path string) string {
		text, _ := fs.ReadFile(root, path)
		return strings.TrimSpace(string(text))
	}
	has := func(path string) bool {
		_, err := fs.Stat(root, path)
		return err == nil
	}
	if read("proc/sys/kernel/osrelease") != engineKernel {
		return []Finding{{"kernel", Warning, "the engine has a kernel of its own (" + engineKernel + "), which was not examined"}}
	}
	modules := read("lib/modules/" + engineKernel + "/modules.dep")
	filesystems := strings.Fields(read("proc/filesystems"))
	supports := func(filesystem, module string) bool {
		return slices.Contains(filesystems, filesystem) || strings.Contains(modules, "/"+module+".ko")
	}
	check := func(subject string, good bool, text string, level Level, fix string) Finding {
		if good {
			return Finding{subject, OK, text}
		}
		return Finding{subject, level, fix}
	}
	nfs := check("NFS client", has("dev/fuse"), "through FUSE, as the kernel has none", Problem, "neither NFS nor FUSE; run `sudo modprobe nfsv4`")
	if supports("nfs4", "nfsv4") {
		nfs = Finding{"NFS client", OK, "the kernel's"}
	}
	inotifiers, _ := strconv.Atoi(read("proc/sys/fs/inotify/max_user_instances"))
	return []Finding{
		check("loop devices", has("dev/loop-control"), "available", Problem, "missing; run `sudo modprobe loop`"),
		check("XFS", supports("xfs", "xfs"), "available", Problem, "missing; install your kernel's extra modules"),
		nfs,
		check("inotify", inotifiers >= neededInotifiers, fmt.Sprintf("%d instances", inotifiers), Warning,
			fmt.Sprintf("%d instances are too few for several clusters; run `sudo sysctl fs.inotify.max_user_instances=1024`", inotifiers)),
	}
}

func examineVersions(ctx context.Context, builder *images.Builder, wanted images.Source) []Finding {
	var findings []Finding
	runnable := map[images.Source][]string{}
	for _, version := range versions.All() {
		source, _, err := builder.Choose(ctx, wanted, images.Node{Version: version})
		if err != nil {
			findings = append(findings, Finding{"Kubernetes " + version.Minor, Warning, err.Error()})
			continue
		}
		runnable[source] = append(runnable[source], version.Minor)
	}
	for _, source := range []images.Source{images.Registry, images.Packages} {
		if len(runnable[source]) == 0 {
			continue
		}
		finding := Finding{"from " + string(source), OK, "Kubernetes " + strings.Join(runnable[source], ", ")}
		if err := builder.Check(ctx, source); err != nil {
			finding.Level, finding.Text = Problem, err.Error()
		}
		findings = append(findings, finding)
	}
	return findings
}
