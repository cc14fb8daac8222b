//go:build linux

package store

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// ErrBusy means that the caller gave up while another held the lock.
var ErrBusy = errors.New("another operation is in progress")

// Lock excludes every other goroutine and process that locks the same key, usually a volume's ID.
// Each key is one byte of a single file, so no lock file is ever left over or raced for, and the
// kernel frees the locks of a process that dies.
func (s *Store) Lock(ctx context.Context, key string) (unlock func(), err error) {
	file, err := os.OpenFile(s.path(lockFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = file.Close() }
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(key))
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: int64(hash.Sum64() >> 2), Len: 1}
	for {
		err := unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &lock)
		if err == nil {
			return unlock, nil
		}
		if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EACCES) {
			unlock()
			return nil, fmt.Errorf("locking %s: %w", key, err)
		}
		select {
		case <-ctx.Done():
			unlock()
			return nil, fmt.Errorf("%s: %w", key, ErrBusy)
		case <-time.After(5 * time.Millisecond):
		}
	}
}
