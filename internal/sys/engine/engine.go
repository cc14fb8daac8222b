// Package engine talks to Docker through its command line, as kind does, so both always see the same engine.
package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/claimcheck/claimcheck/internal/sys/proc"
)

const answerTimeout = 20 * time.Second

// ErrSilent is about an engine that is installed.
var ErrSilent = errors.New("the Docker engine does not answer")

// Docker runs one docker command and returns its output.
func Docker(ctx context.Context, args ...string) (string, error) {
	return DockerWithInput(ctx, nil, args...)
}

// DockerWithInput runs one docker command that reads input.
func DockerWithInput(ctx context.Context, input io.Reader, args ...string) (string, error) {
	cmd := proc.Command(ctx, "docker", args...)
	cmd.Stdin = input
	return proc.Output(cmd)
}

// Refused reports whether the engine itself failed a command, as for a container that is paused or gone.
func Refused(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "Error response from daemon") || strings.Contains(err.Error(), "Cannot connect to the Docker daemon"))
}

// HasImage reports whether the engine holds the image.
func HasImage(ctx context.Context, reference string) bool {
	_, err := Docker(ctx, "image", "inspect", "--format={{.Id}}", "--", reference)
	return err == nil
}

// Info describes the engine's machine, which under Docker Desktop is not the one that claimcheck runs on.
type Info struct {
	ServerVersion   string
	KernelVersion   string
	CgroupVersion   string
	Architecture    string
	DockerRootDir   string
	NCPU            int
	MemTotal        int64
	SecurityOptions []string
	ServerErrors    []string
}

// Inspect asks the engine about itself.
func Inspect(ctx context.Context) (Info, error) {
	if _, err := exec.LookPath("docker"); err != nil {
		return Info{}, errors.New("docker is not on the PATH. Install Docker (https://docs.docker.com/get-started/get-docker/); in a checkout on Debian or Ubuntu, `make e2e` does that")
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	var info Info
	out, err := Docker(ctx, "info", "--format={{json .}}")
	if err == nil {
		err = json.Unmarshal([]byte(out), &info)
	}
	if err == nil && len(info.ServerErrors) > 0 {
		err = errors.New(strings.Join(info.ServerErrors, "; "))
	}
	if err != nil {
		return Info{}, fmt.Errorf("%w. Start it, and check that this user may use it (the docker group).\n%s", ErrSilent, proc.Tail(err.Error(), 1))
	}
	return info, nil
}

// Arch is the engine's architecture in Go's spelling.
func (i Info) Arch() string {
	switch i.Architecture {
	case "x86_64":
		return "amd64"
	case "aarch64":
		return "arm64"
	}
	return i.Architecture
}

// Rootless reports whether the engine runs in a user namespace, where there are no loop devices.
func (i Info) Rootless() bool { return slices.Contains(i.SecurityOptions, "name=rootless") }

// Container is a container's name.
type Container string

// Running reports whether the engine can be reached and runs the container.
func (c Container) Running(ctx context.Context) bool {
	running, _ := Docker(ctx, "container", "inspect", "--format={{.State.Running}}", "--", string(c))
	return running == "true"
}

// Exec runs a command in the container.
func (c Container) Exec(ctx context.Context, command ...string) (string, error) {
	return Docker(ctx, append([]string{"exec", string(c)}, command...)...)
}

// WriteFile puts a file into the container. It appears whole or not at all.
func (c Container) WriteFile(ctx context.Context, path, mode string, content io.Reader) error {
	const script = `mkdir -p "${1%/*}" && cat >"$1.new" && chmod "$2" "$1.new" && mv "$1.new" "$1"`
	_, err := DockerWithInput(ctx, content, "exec", "--interactive", string(c), "sh", "-c", script, "sh", path, mode)
	return err
}
