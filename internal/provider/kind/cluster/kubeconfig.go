package cluster

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/claimcheck/claimcheck/internal/sys/cache"
)

const maxKubeconfigSize = 1 << 20

// stamp is the first line of an exported kubeconfig. It digests the rest, so a
// file that anyone has changed since no longer counts as claimcheck's.
func stamp(body string) string { return "# Written by claimcheck (" + cache.Key(body) + ")" }

// CheckExportPath says whether ExportKubeconfig may write there: the file has
// to be new, empty, or one that claimcheck wrote and nobody has changed.
func CheckExportPath(path string) error {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if parent, err := os.Stat(filepath.Dir(path)); err != nil || !parent.IsDir() {
			return fmt.Errorf("cannot write %s: create the folder %s first", path, filepath.Dir(path))
		}
		return nil
	} else if err != nil {
		return err
	}
	if info.Mode().IsRegular() && info.Size() <= maxKubeconfigSize {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if first, body, _ := strings.Cut(string(text), "\n"); len(text) == 0 || first == stamp(body) {
			return nil
		}
	}
	return fmt.Errorf("%s exists and is not a kubeconfig as claimcheck wrote it, so it is left alone; name another file, or remove it", path)
}

// ExportKubeconfig writes a copy of the cluster's kubeconfig.
func (c Cluster) ExportKubeconfig(path string) error {
	body, err := os.ReadFile(c.Kubeconfig())
	if err != nil {
		return err
	}
	if err := CheckExportPath(path); err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(stamp(string(body))+"\n"+string(body)), 0o600, renameio.WithStaticPermissions(0o600))
}
