package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
)

// volumePrefix makes a path of a volume's name, since kind mounts only paths. The volume's real path will not do:
// Docker Desktop takes the source of a bind mount for a path on the user's machine, and not on the engine's.
const volumePrefix = "/claimcheck-volume/"

const namingDocker = `#!/bin/sh
for word; do
	shift
	case $word in --volume=%[1]s*) word=--volume=${word#--volume=%[1]s} ;; esac
	set -- "$@" "$word"
done
exec %[2]s "$@"
`

// pathThatNamesVolumes is a PATH for kind, on which docker takes volumePrefix off again. That docker is put in dir.
func pathThatNamesVolumes(dir string) (string, error) {
	docker, err := exec.LookPath("docker")
	if err != nil {
		return "", err
	}
	ours := filepath.Join(dir, "docker")
	if err := os.WriteFile(ours, fmt.Appendf(nil, namingDocker, volumePrefix, shellescape.Quote(docker)), 0o755); err != nil {
		return "", err
	}
	if _, err := exec.LookPath(ours); err != nil {
		return "", fmt.Errorf("programs cannot run from claimcheck's cache; set XDG_CACHE_HOME to a folder where they can: %w", err)
	}
	return dir + string(filepath.ListSeparator) + os.Getenv("PATH"), nil
}
