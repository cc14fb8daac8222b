//go:build linux

package store

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// State is replaced by writing a new file, so without a reserve a full store could not even let go
// of the volume that fills it.
const (
	reserveFile  = "reserve"
	reserveBytes = 1 << 20
	// It is given up a little at a time, since running pods take whatever is free.
	reserveStep = 16 << 10
)

// PutEvenIfFull is Put for the steps towards a volume's deletion, which may draw on the reserve.
func (s *Store) PutEvenIfFull(volume *Volume) error {
	for {
		if err := s.Put(volume); !errors.Is(err, unix.ENOSPC) && !errors.Is(err, unix.EDQUOT) || !s.drawOnReserve() {
			return err
		}
	}
}

func (s *Store) drawOnReserve() bool {
	info, err := os.Stat(s.path(reserveFile))
	return err == nil && info.Size() > 0 && os.Truncate(s.path(reserveFile), max(info.Size()-reserveStep, 0)) == nil
}

// fillReserve does what it can: a store without a reserve works until it is full.
func (s *Store) fillReserve() {
	if file, err := os.OpenFile(s.path(reserveFile), os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		_ = unix.Fallocate(int(file.Fd()), 0, 0, reserveBytes)
		_ = file.Close()
	}
}
