//go:build linux

// Package sparse copies a file with holes as it was at one moment, although it is being written.
package sparse

import (
	"bytes"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// ErrRestless means that the source never stayed the same for as long as it takes to read it.
var ErrRestless = errors.New("the source is written without pause, so no consistent copy could be made")

const (
	chunkBytes = 256 << 10
	// The search for a quiet moment ends once both of these are spent.
	leastPasses = 4
	patience    = 5 * time.Second
)

// Job is one file to copy.
type Job struct{ Target, Source string }

type opened struct {
	to, from *os.File
	size     int64
}

// Copy replaces the file at target. It needs no privilege and never holds up a writer.
func Copy(target, source string) error { return CopyTogether(Job{target, source}) }

// CopyTogether is Copy for files whose copies have to be of the same moment.
func CopyTogether(jobs ...Job) (err error) {
	var files []opened
	settled := len(jobs) == 1
	for _, job := range jobs {
		from, openErr := os.Open(job.Source)
		if openErr != nil {
			return openErr
		}
		defer func() { _ = from.Close() }()
		to, openErr := os.OpenFile(job.Target, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, to.Close()) }()
		info, statErr := from.Stat()
		if statErr != nil {
			return statErr
		}
		// Where the filesystem can share extents, it copies one file in one step.
		if unix.IoctlFileClone(int(to.Fd()), int(from.Fd())) != nil {
			if err := to.Truncate(info.Size()); err != nil {
				return err
			}
			settled = false
		}
		files = append(files, opened{to, from, info.Size()})
	}
	if !settled {
		if err := converge(files); err != nil {
			return err
		}
	}
	for _, file := range files {
		err = errors.Join(err, file.to.Sync())
	}
	return err
}

// converge repeats its pass until one finds nothing to change. Every chunk was then the same
// before and after the moment at which that pass began, so the copies are of that moment. Only
// a chunk that changes and changes back between two reads would go unnoticed.
func converge(files []opened) error {
	started := time.Now()
	for passes := 0; passes < leastPasses || time.Since(started) < patience; passes++ {
		quiet := true
		for _, file := range files {
			changed, err := pass(file.to, file.from, file.size)
			if err != nil {
				return err
			}
			quiet = quiet && !changed
		}
		if quiet {
			return nil
		}
	}
	return ErrRestless
}

func pass(to, from *os.File, size int64) (changed bool, err error) {
	wanted, present := make([]byte, chunkBytes), make([]byte, chunkBytes)
	for offset := int64(0); ; offset += chunkBytes {
		// The copy's extents count too, since a discard may have punched a hole in the source.
		inSource, sourceErr := nextData(from, offset, size)
		inCopy, copyErr := nextData(to, offset, size)
		if err := errors.Join(sourceErr, copyErr); err != nil {
			return false, err
		}
		if offset = min(inSource, inCopy); offset >= size {
			return changed, nil
		}
		length := min(chunkBytes, size-offset)
		_, sourceErr = from.ReadAt(wanted[:length], offset)
		_, copyErr = to.ReadAt(present[:length], offset)
		if err := errors.Join(sourceErr, copyErr); err != nil {
			return false, err
		}
		if !bytes.Equal(wanted[:length], present[:length]) {
			changed = true
			if _, err := to.WriteAt(wanted[:length], offset); err != nil {
				return false, err
			}
		}
	}
}

// nextData returns the size if only a hole is left.
func nextData(file *os.File, offset, size int64) (int64, error) {
	next, err := file.Seek(offset, unix.SEEK_DATA)
	if errors.Is(err, unix.ENXIO) {
		return size, nil
	}
	return next, err
}
