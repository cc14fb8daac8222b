// Package presence tells whether the process that made something is still alive.
// The kernel drops a file's lock however its holder ends, and keeps it while the holder is only suspended.
package presence

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
)

// State is what a mark says about the process that set it.
type State int

// Unmarked is also the state of whatever another user or machine has marked.
const (
	Unmarked State = iota
	Alive
	Dead
)

// held keeps the files from the garbage collector, which would close them.
var held sync.Map

// Mark makes path stand for this process until Unmark.
func Mark(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(path)
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("another claimcheck holds %s", path)
	}
	held.Store(path, lock)
	return nil
}

// Unmark removes a mark, whoever set it.
func Unmark(path string) {
	_ = os.Remove(path)
	if lock, ok := held.LoadAndDelete(path); ok {
		_ = lock.(*flock.Flock).Unlock()
	}
}

// Of reads a mark.
func Of(path string) State {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if err != nil {
		return Unmarked
	}
	if !free {
		return Alive
	}
	defer func() { _ = lock.Unlock() }()
	// The holder may have removed it between the opening and the locking.
	if _, err := os.Stat(path); err != nil {
		return Unmarked
	}
	return Dead
}

// Abandon makes all of this process's marks read as dead.
func Abandon() {
	for _, lock := range held.Range {
		_ = lock.(*flock.Flock).Unlock()
	}
}

// Holds reports whether the mark is this process's.
func Holds(path string) bool {
	_, ok := held.Load(path)
	return ok
}
