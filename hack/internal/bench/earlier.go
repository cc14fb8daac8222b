package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/claimcheck/claimcheck/internal/sys/proc"
)

// BuildEarlier builds a commit of this repository in the folder, and returns the binary. It leaves the checkout alone.
func BuildEarlier(ctx context.Context, commit, dir string) (binary string, err error) {
	run := func(name string, args ...string) error {
		_, err := proc.Output(proc.Command(ctx, name, args...))
		return err
	}
	source, archive := filepath.Join(dir, "source"), filepath.Join(dir, "source.tar")
	if err := errors.Join(os.Mkdir(source, 0o755), run("git", "archive", "--output", archive, "--end-of-options", commit)); err != nil {
		return "", fmt.Errorf("%q is no commit of this clone; check it, or run git fetch --unshallow: %w", commit, err)
	}
	if err := run("tar", "-xf", archive, "-C", source); err != nil {
		return "", err
	}
	return filepath.Join(source, "bin", "claimcheck"), run("make", "-C", source, "build", "VERSION=earlier")
}
