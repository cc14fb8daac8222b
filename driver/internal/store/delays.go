//go:build linux

package store

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/google/renameio/v2"
)

// Delays are kept here because the controller is asked for them, and a node may serve the call.
const delaysDir = "delays"

// PutDelay asks for the answer of one call to be withheld.
func (s *Store) PutDelay(key, method string, delay time.Duration) error {
	if err := os.MkdirAll(s.path(delaysDir), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(s.delayPath(key, method), []byte(delay.String()), 0o600, renameio.WithTempDir(s.path(tempDir)))
}

// TakeDelay gives a delay to exactly one caller, and zero to every other.
func (s *Store) TakeDelay(key, method string) (time.Duration, error) {
	path := s.delayPath(key, method)
	text, err := os.ReadFile(path)
	if err == nil {
		err = os.Remove(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return time.ParseDuration(string(text))
}

func (s *Store) delayPath(key, method string) string {
	return s.path(delaysDir, digest(method+" "+key))
}
