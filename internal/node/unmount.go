package node

import (
	"context"
	"regexp"
	"slices"
)

// deviceLine is what a kubelet logs when it has staged a volume, has unstaged it, or cannot unstage it for want of the volume's object.
var deviceLine = regexp.MustCompile(`(MountDevice succeeded|UnmountDevice succeeded|UnmountDevice failed) for volume \\?"([^"\\]+)(.* : persistentvolumes )?`)

// StuckUnmounts names the volumes that the kubelet has unstaged, and is for ever trying to unstage again.
// A busy kubelet of v1.25 can start the operation a second time. It has deleted its record of the volume by then, and may not read
// the volume's object instead. So it goes on reporting the volume as in use, which holds up the detach for six minutes.
func (n Node) StuckUnmounts(ctx context.Context) ([]string, error) {
	log, err := n.Shell(ctx, `journalctl --no-pager --output=cat --unit=kubelet | grep -iF "mountDevice " || true`)
	return stuckUnmounts(log), err
}

func stuckUnmounts(log string) (volumes []string) {
	unstaged := map[string]bool{}
	for _, line := range deviceLine.FindAllStringSubmatch(log, -1) {
		what, volume, wantsObject := line[1], line[2], line[3] != ""
		volumes = slices.DeleteFunc(volumes, func(other string) bool { return other == volume })
		if what != "UnmountDevice failed" {
			unstaged[volume] = what == "UnmountDevice succeeded"
		} else if unstaged[volume] && wantsObject {
			volumes = append(volumes, volume)
		}
	}
	return volumes
}
