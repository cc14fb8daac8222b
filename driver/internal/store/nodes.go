//go:build linux

package store

import (
	"errors"
	"io/fs"
	"os"
)

// AddNode makes it known that a node reaches the store.
func (s *Store) AddNode(name string) error {
	return os.WriteFile(s.path(nodesDir, digest(name)), nil, 0o600)
}

// HasNode reports whether the node was ever added.
func (s *Store) HasNode(name string) (bool, error) {
	_, err := os.Stat(s.path(nodesDir, digest(name)))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}
