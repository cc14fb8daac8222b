// Package doctor finds out whether a host can run claimcheck, and what to do if not.
package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/images"
	"github.com/claimcheck/claimcheck/internal/provider/kind/cluster"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
)

const (
	gib = 1 << 30
	// neededMemory is for two clusters, since a run boots its next while the last is still at work.
	neededMemory = 5 * gib
	// leastReported is for a machine that has neededMemory, of which its kernel keeps some.
	leastReported = neededMemory * 9 / 10
	// neededDisk is room for one version's images and a cluster's volumes.
	neededDisk = 10 * gib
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

// judge is a good finding, or else one of that level with the fix.
func judge(subject string, good bool, text string, level Level, fix string) Finding {
	if good {
		return Finding{subject, OK, text}
	}
	return Finding{subject, level, fix}
}

// Examine looks at the engine, its kernel and the image sources.
func Examine(ctx context.Context, builder *images.Builder, source config.ImageSource, emulate bool) []Finding {
	findings := examineEngine(builder.Engine)
	if seen, err := look(ctx, builder.Engine); err != nil {
		findings = append(findings, Finding{"kernel", Warning, err.Error()})
	} else {
		findings = append(findings, seen.examine()...)
	}
	findings = append(findings, examineVersions(ctx, builder, source, emulate)...)
	if names, _ := cluster.Names(ctx); len(names) > 0 {
		findings = append(findings, Finding{"clusters", Warning,
			strings.Join(names, ", ") + "; `claimcheck clean` shows which are in use, and removes those of killed runs"})
	}
	return findings
}

func examineEngine(info engine.Info) []Finding {
	var major, minor int
	_, _ = fmt.Sscanf(info.ServerVersion, "%d.%d", &major, &minor)
	name := fmt.Sprintf("Docker %s on %s", info.ServerVersion, info.Arch())
	size := fmt.Sprintf("%.1f GiB, and %d cores", float64(info.MemTotal)/gib, info.NCPU)
	return []Finding{
		judge("engine", major > 20 || major == 20 && minor >= 10, name, Warning, name+"; kind needs cgroup namespaces, so install Docker 20.10 or later"),
		judge("rootless", !info.Rootless(), "no", Problem, "yes, so there are no loop devices; use an engine that runs as root, or give --vm cgroup-v2"),
		{"cgroup", OK, "v" + info.CgroupVersion},
		judge("memory", info.NCPU >= 2 && info.MemTotal >= leastReported, size, Warning, fmt.Sprintf("%s; give the engine %d GiB and 2 cores or more", size, neededMemory/gib)),
	}
}
