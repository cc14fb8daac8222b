//go:build linux

package store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// LUKSHeaderBytes comes on top of an encrypted volume's capacity.
const LUKSHeaderBytes = 4 << 20

const scanChunkBytes = 1 << 20

// ImagePath is the volume's backing file.
func (s *Store) ImagePath(id ID) string { return s.path(imagesDir, s.Tag(id)+".img") }

// ImageBytes is the true size of the backing file.
func (s *Store) ImageBytes(id ID) (int64, error) {
	info, err := os.Stat(s.ImagePath(id))
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// UsableBytes is the true size of the backing file, less what encryption takes.
func (s *Store) UsableBytes(volume *Volume) (int64, error) {
	size, err := s.ImageBytes(volume.ID)
	return size - volume.overhead(), err
}

// SizeImage brings the backing file up to the promised size, unless growth is held. It never
// shrinks one, and does not pass off an empty file for data that was lost.
func (s *Store) SizeImage(volume *Volume) (err error) {
	if volume.GrowthHeld {
		return nil
	}
	if volume.Folder {
		return os.MkdirAll(s.ImagePath(volume.ID), 0o755)
	}
	flags := os.O_WRONLY
	if volume.Filesystem == "" && !volume.HasLUKSHeader && !volume.Raw {
		flags |= os.O_CREATE
	}
	image, err := os.OpenFile(s.ImagePath(volume.ID), flags, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, image.Close()) }()
	info, err := image.Stat()
	if err != nil {
		return err
	}
	if size := volume.CapacityBytes + volume.overhead(); info.Size() < size {
		return image.Truncate(size)
	}
	return nil
}

// FreeBytes is the space that is left in the store.
func (s *Store) FreeBytes() (int64, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(s.root, &stat)
	return int64(stat.Bavail * uint64(stat.Bsize)), err
}

// Full reports whether the store has next to no space. Through a loop device, a full store shows
// only as an I/O error.
func (s *Store) Full() bool {
	free, err := s.FreeBytes()
	return err == nil && free < 1<<20
}

// ImageContains searches the written extents of the backing file.
func (s *Store) ImageContains(ctx context.Context, id ID, needle []byte) (bool, error) {
	if len(needle) == 0 {
		return false, errors.New("there is nothing to look for")
	}
	image, err := os.Open(s.ImagePath(id))
	if err != nil {
		return false, err
	}
	defer func() { _ = image.Close() }()

	// Reads overlap, and reach into the holes on both sides, for a needle that lies on a border.
	overlap := int64(len(needle) - 1)
	buffer := make([]byte, scanChunkBytes+overlap)
	for offset := int64(0); ; {
		start, err := image.Seek(offset, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		end, err := image.Seek(start, unix.SEEK_HOLE)
		if err != nil {
			return false, err
		}
		for at := max(start-overlap, 0); at < end; at += scanChunkBytes {
			if err := ctx.Err(); err != nil {
				return false, err
			}
			n, err := image.ReadAt(buffer[:min(end-at, scanChunkBytes)+overlap], at)
			if err != nil && !errors.Is(err, io.EOF) {
				return false, err
			}
			if bytes.Contains(buffer[:n], needle) {
				return true, nil
			}
		}
		offset = end
	}
}

func (v *Volume) overhead() int64 {
	if v.Encrypted {
		return LUKSHeaderBytes
	}
	return 0
}
