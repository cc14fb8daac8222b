// Package cache keeps what claimcheck builds, under names that follow from the inputs.
package cache

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const keyLength = 12

// Dir is a cache folder. Several processes may use it at once.
type Dir string

// Default is claimcheck's folder in the user's cache.
func Default() (Dir, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no folder for claimcheck's cache; set HOME or XDG_CACHE_HOME: %w", err)
	}
	return Dir(filepath.Join(base, "claimcheck")), nil
}

// Key digests the inputs of a build.
func Key(inputs ...string) string {
	hash := sha256.New()
	for _, input := range inputs {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(input), input)
	}
	return hex.EncodeToString(hash.Sum(nil))[:keyLength]
}

// FileKey digests a file's content.
func FileKey(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil))[:keyLength], nil
}

// Path joins elements to the cache folder.
func (d Dir) Path(elements ...string) string {
	return filepath.Join(append([]string{string(d)}, elements...)...)
}

// LockOf is the file that is locked while a scratch folder is in use.
func LockOf(scratch string) string { return scratch + ".lock" }

// Exclusively runs work while no other process works on the same name, and gives it an empty scratch folder.
func (d Dir) Exclusively(ctx context.Context, name string, work func(scratch string) error) (err error) {
	if err := os.MkdirAll(d.Path("work"), 0o755); err != nil {
		return err
	}
	scratch := d.Path("work", name)
	lock := flock.New(LockOf(scratch))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()

	// A killed build may have left its folder.
	if err := os.RemoveAll(scratch); err != nil {
		return err
	}
	if err := os.Mkdir(scratch, 0o755); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	return work(scratch)
}

// Entry returns the folder of that kind and key. If there is none yet, fill
// makes its content, which appears whole or not at all.
func (d Dir) Entry(ctx context.Context, kind, key string, fill func(dir, scratch string) error) (string, error) {
	name := kind + "-" + key
	entry := d.Path(name)
	return entry, d.Exclusively(ctx, name, func(scratch string) error {
		now := time.Now()
		if os.Chtimes(entry, now, now) == nil {
			return nil
		}
		dir := filepath.Join(scratch, "entry")
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		if err := fill(dir, scratch); err != nil {
			return err
		}
		return os.Rename(dir, entry)
	})
}

// Prune removes the entries of a kind that nothing has asked for within the given time.
func (d Dir) Prune(kind string, unusedFor time.Duration) error {
	entries, err := os.ReadDir(string(d))
	for _, entry := range entries {
		name := entry.Name()
		if len(name) != len(kind)+1+keyLength || name[:len(kind)+1] != kind+"-" {
			continue
		}
		if info, statErr := entry.Info(); statErr == nil && time.Since(info.ModTime()) > unusedFor {
			err = errors.Join(err, os.RemoveAll(d.Path(name)))
		}
	}
	return err
}
