package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	kind "sigs.k8s.io/kind/pkg/cluster"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/claimcheck/claimcheck/internal/sys/proc"
)

// KindCommand is the hidden command of claimcheck that calls CreateWithKind.
const KindCommand = "kind-create"

// runKind calls kind in a child process. kind cannot cancel a creation, and it
// takes its network and proxies from variables that a whole process shares.
func (b *boot) runKind(ctx context.Context) error {
	// kind writes this last.
	if _, err := os.Stat(b.Kubeconfig()); err == nil && b.controlPlane().Running(ctx) {
		return nil
	}
	config, err := b.kindConfig(b.Options, b.disks)
	if err != nil {
		return err
	}
	path, err := pathThatNamesVolumes(b.dir())
	if err != nil {
		return err
	}
	cmd := proc.Command(ctx, b.Executable, KindCommand, b.Kubeconfig())
	cmd.Stdin = bytes.NewReader(config)
	cmd.Env = append(withoutProxies(os.Environ()), "KIND_EXPERIMENTAL_DOCKER_NETWORK="+b.Name, "PATH="+path)
	_, err = proc.Output(cmd)
	return err
}

func withoutProxies(environment []string) []string {
	return slices.DeleteFunc(environment, func(setting string) bool {
		name, _, _ := strings.Cut(strings.ToLower(setting), "=")
		return strings.HasSuffix(name, "_proxy")
	})
}

// CreateWithKind creates the cluster that config describes. Only the child of runKind calls it.
func CreateWithKind(config io.Reader, kubeconfig string) error {
	if kubeconfig == "" {
		return errors.New("kind would write to the user's own kubeconfig without a path")
	}
	raw, err := io.ReadAll(config)
	if err != nil {
		return err
	}
	// Retained, so that the parent can save the nodes' logs before it removes them.
	err = kind.NewProvider(kind.ProviderWithDocker()).Create("",
		kind.CreateWithRawConfig(raw), kind.CreateWithKubeconfigPath(kubeconfig), kind.CreateWithRetain(true))
	if failed := kindexec.RunErrorForError(err); failed != nil {
		return fmt.Errorf("%s\n%w", proc.Tail(string(failed.Output), 20), err)
	}
	return err
}
