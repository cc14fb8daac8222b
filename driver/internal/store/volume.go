//go:build linux

package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const stateSuffix = ".json"

// Volume is the state of one volume. Whoever changes it holds its lock.
type Volume struct {
	Format int    `json:"format"`
	ID     ID     `json:"-"`
	Name   string `json:"name"`
	// Zone is empty for a volume that every node reaches.
	Zone string `json:"zone,omitempty"`
	// CapacityBytes is the promised size. The image follows it unless GrowthHeld.
	CapacityBytes int64 `json:"capacityBytes"`
	GrowthHeld    bool  `json:"growthHeld,omitempty"`
	Encrypted     bool  `json:"encrypted,omitempty"`
	// Folder says that the image is a folder, with no size of its own.
	Folder   bool  `json:"folder,omitempty"`
	NoAttach bool  `json:"noAttach,omitempty"`
	SizeStep int64 `json:"sizeStep,omitempty"`
	// Login is set on volumes whose growth is checked with the backend.
	Login *Login `json:"login,omitempty"`

	// These two are saved after formatting and before first use. A volume without them holds no
	// data, whatever a half-finished format left in the image.
	HasLUKSHeader bool   `json:"hasLUKSHeader,omitempty"`
	Filesystem    string `json:"filesystem,omitempty"`

	AttachedTo []string `json:"attachedTo,omitempty"`
	// Stages is keyed by node.
	Stages map[string]*Stage `json:"stages,omitempty"`
}

// Stage is a node's use of a volume. It is saved before the work that it describes, so that a
// retry knows what to undo; only the mount table says whether that work was finished.
type Stage struct {
	Path   string `json:"path"`
	Device string `json:"device,omitempty"`
	// Targets are the paths at which the volume has been published, oldest first.
	Targets []string `json:"targets,omitempty"`
}

// IsAttachedTo reports whether the node may use the volume.
func (v *Volume) IsAttachedTo(node string) bool { return slices.Contains(v.AttachedTo, node) }

// Get reads a volume's state, and needs no lock.
func (s *Store) Get(id ID) (*Volume, error) {
	volume, err := readJSON[Volume](s.statePath(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %s", ErrNotFound, id)
	}
	if err != nil {
		return nil, err
	}
	volume.ID = id
	return volume, nil
}

// Put saves a volume's state atomically.
func (s *Store) Put(volume *Volume) error {
	volume.Format = Format
	return writeJSON(s, s.statePath(volume.ID), *volume)
}

// With runs use on a volume's current state, under its lock. It saves nothing by itself.
func (s *Store) With(ctx context.Context, volumeID string, use func(*Volume) error) error {
	id, err := ParseID(volumeID)
	if err != nil {
		return err
	}
	unlock, err := s.Lock(ctx, id.String())
	if err != nil {
		return err
	}
	defer unlock()
	volume, err := s.Get(id)
	if err != nil {
		return err
	}
	return use(volume)
}

// Remove deletes a volume. Its state goes last, so that an interrupted removal can be repeated.
func (s *Store) Remove(id ID) error {
	// A writer that was killed leaves its temporary file.
	temporary, err := os.ReadDir(s.path(tempDir))
	if err != nil {
		return err
	}
	paths := []string{s.ImagePath(id)}
	for _, entry := range temporary {
		if strings.Contains(entry.Name(), id.String()) {
			paths = append(paths, s.path(tempDir, entry.Name()))
		}
	}
	for _, path := range append(paths, s.statePath(id)) {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return nil
}

// IDs lists, in order, every volume that has state or an image.
func (s *Store) IDs() ([]ID, error) {
	found := map[ID]bool{}
	for _, dir := range []string{volumesDir, imagesDir} {
		entries, err := os.ReadDir(s.path(dir))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if id, ok := s.IDOfFile(entry.Name()); ok {
				found[id] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b ID) int { return strings.Compare(a.text, b.text) }), nil
}

// StateDir is the directory in which a file changes whenever a volume's state does.
func (s *Store) StateDir() string { return s.path(volumesDir) }

// IDOfFile returns the volume that a state file or an image belongs to.
func (s *Store) IDOfFile(path string) (ID, bool) {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	id, err := ParseID(strings.TrimPrefix(name, s.TagPrefix()))
	return id, err == nil
}

func (s *Store) statePath(id ID) string { return s.path(volumesDir, id.String()+stateSuffix) }
