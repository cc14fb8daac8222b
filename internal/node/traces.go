package node

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A device or a folder may go while it is listed. An empty staging folder is the kubelet's own, which it leaves for a driver that does not stage.
const listTraces = `k=` + KubeletDir + `
sed 's/^/mount /' /proc/self/mountinfo
cat /sys/block/loop*/loop/backing_file 2>/dev/null | sed 's/^/loop device on /'
find $k/pods/*/volumeDevices $k/plugins/*/volumeDevices $k/plugins/*/csi/volumeDevices ! -type d ! -name vol_data.json 2>/dev/null | sed 's/^/device /'
{ find $k/pods/*/volumes/*/* -prune || true; find $k/plugins/kubernetes.io/csi/*/*/globalmount -prune ! -empty || true; } 2>/dev/null | sed 's/^/folder /'`

// NamesInPaths are those by which a kubelet or a driver may call a volume in a path.
func NamesInPaths(name string, volume corev1.PersistentVolumeSpec) []string {
	names := []string{name}
	if source := volume.CSI; source != nil {
		names = append(names, fmt.Sprintf("%x", sha256.Sum256([]byte(source.VolumeHandle))))
		// A handle such as "12" would be found in everybody's paths.
		if len(source.VolumeHandle) >= 16 {
			names = append(names, source.VolumeHandle)
		}
	}
	return names
}

// Traces lists the node's mounts, devices and kubelet's folders that have one of the names.
func (n Node) Traces(ctx context.Context, names []string) ([]string, error) {
	printed, err := n.Shell(ctx, listTraces)
	return slices.DeleteFunc(strings.Split(printed, "\n"), func(line string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(line, name) })
	}), err
}
