//go:build linux

package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/claimcheck/claimcheck/driver/internal/sparse"
)

var snapshotIDPattern = regexp.MustCompile(`^snap-[0-9a-f]{24}$`)

// Snapshot is the state of one snapshot. It is saved once the data is whole, and never changes.
type Snapshot struct {
	Format   int    `json:"format"`
	ID       string `json:"-"`
	Name     string `json:"name"`
	SourceID string `json:"sourceID"`
	// SizeBytes is the capacity that the source had.
	SizeBytes int64     `json:"sizeBytes"`
	Taken     time.Time `json:"taken"`
	Content   Content   `json:"content"`
	// Group is the ID of the group snapshot that this one is a part of.
	Group string `json:"group,omitempty"`
}

// IsSnapshotID reports whether a store could have issued the ID, which is then safe in a path.
func IsSnapshotID(id string) bool { return snapshotIDPattern.MatchString(id) }

// SnapshotIDFor derives the ID from the snapshot's name, as IDFor does.
func (s *Store) SnapshotIDFor(name string) string { return "snap-" + digest(s.id + name)[:24] }

// Snapshot reads a snapshot's state, and needs no lock.
func (s *Store) Snapshot(id string) (*Snapshot, error) {
	if !IsSnapshotID(id) {
		return nil, fmt.Errorf("%w: %q", ErrNoSnapshot, id)
	}
	snapshot, err := readJSON[Snapshot](s.snapshotState(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %s", ErrNoSnapshot, id)
	}
	if err != nil {
		return nil, err
	}
	snapshot.ID = id
	return snapshot, nil
}

// HasSnapshotData reports whether the snapshot's data is on disk, whole or not.
func (s *Store) HasSnapshotData(id string) (bool, error) {
	if !IsSnapshotID(id) {
		return false, nil
	}
	_, err := os.Stat(s.snapshotImage(id))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Snapshots lists the snapshots in the order of their IDs.
func (s *Store) Snapshots() ([]*Snapshot, error) {
	entries, err := os.ReadDir(s.path(snapshotsDir))
	if err != nil {
		return nil, err
	}
	var snapshots []*Snapshot
	for _, entry := range entries {
		snapshot, err := s.Snapshot(strings.TrimSuffix(entry.Name(), stateSuffix))
		if errors.Is(err, ErrNoSnapshot) {
			continue
		}
		if err != nil {
			return nil, err
		}
		snapshots = append(snapshots, snapshot)
	}
	return snapshots, nil
}

// TakeSnapshot copies a volume. The caller holds the locks of both, and cleans up after a failure.
func (s *Store) TakeSnapshot(name string, source *Volume) (*Snapshot, error) {
	snapshot := s.snapshotOf(name, source)
	if err := sparse.Copy(s.snapshotImage(snapshot.ID), s.ImagePath(source.ID)); err != nil {
		return nil, err
	}
	return snapshot, writeJSON(s, s.snapshotState(snapshot.ID), *snapshot)
}

func (s *Store) snapshotOf(name string, source *Volume) *Snapshot {
	return &Snapshot{
		Format: Format, ID: s.SnapshotIDFor(name), Name: name, SourceID: source.ID.String(),
		SizeBytes: source.CapacityBytes, Taken: time.Now().UTC(), Content: source.content(),
	}
}

// RemoveSnapshot deletes whatever there is of a snapshot. Its state goes first, so that nothing is
// restored from a snapshot without data.
func (s *Store) RemoveSnapshot(id string) error {
	if !IsSnapshotID(id) {
		return nil
	}
	return s.remove(id, s.snapshotState(id), s.snapshotImage(id))
}

func (s *Store) snapshotState(id string) string { return s.path(snapshotsDir, id+stateSuffix) }
func (s *Store) snapshotImage(id string) string { return s.path(snapshotsDir, id+".img") }
