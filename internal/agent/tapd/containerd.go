package tapd

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/claimcheck/claimcheck/internal/agent/tapd/fitting"
)

const (
	// bundlesDir has a folder for each running container. It is read, and not the API, since it has each mount's place on the node.
	bundlesDir    = "/run/containerd/io.containerd.runtime.v2.task/k8s.io"
	runtimeSocket = "unix:///run/containerd/containerd.sock"
	killTimeout   = 30 * time.Second
)

// wishOf reads what a container waits for, with the sockets' paths on the node.
func wishOf(bundle string) (wish fitting.Wish, err error) {
	text, err := os.ReadFile(filepath.Join(bundle, "config.json"))
	if err != nil {
		return wish, err
	}
	var config struct {
		Process struct{ Env []string }
		Mounts  []struct{ Destination, Source string }
	}
	if err := json.Unmarshal(text, &config); err != nil {
		return wish, err
	}
	for _, variable := range config.Process.Env {
		if value, found := strings.CutPrefix(variable, fitting.Variable+"="); found {
			err = json.Unmarshal([]byte(value), &wish)
		}
	}
	for i, socket := range wish.Sockets {
		longest := 0
		for _, mount := range config.Mounts {
			if rest, ok := fitting.Within(mount.Destination, socket); ok && len(mount.Destination) > longest {
				wish.Sockets[i], longest = filepath.Join(mount.Source, rest), len(mount.Destination)
			}
		}
	}
	return wish, err
}

var containerID = regexp.MustCompile(`[0-9a-f]{64}`)

// killContainerOf kills a process with all that shares its container. It also removes the container,
// since the kubelet would wait twice as long after each dead one that it finds.
func killContainerOf(ctx context.Context, pid int) error {
	ctx, cancel := context.WithTimeout(ctx, killTimeout)
	defer cancel()
	cgroups, err := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
	if err != nil {
		return err
	}
	runtime, err := grpc.NewClient(runtimeSocket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer func() { _ = runtime.Close() }()
	for _, id := range containerID.FindAllString(string(cgroups), -1) {
		// The node's own ID may be in the path too.
		if _, err := os.Stat(filepath.Join(bundlesDir, id)); err != nil {
			continue
		}
		client := cri.NewRuntimeServiceClient(runtime)
		if _, err := client.StopContainer(ctx, &cri.StopContainerRequest{ContainerId: id}); err != nil {
			return err
		}
		// If the kubelet was first, the driver is dead all the same.
		_, _ = client.RemoveContainer(ctx, &cri.RemoveContainerRequest{ContainerId: id})
		return nil
	}
	return fmt.Errorf("the driver's process %d is in no container", pid)
}
