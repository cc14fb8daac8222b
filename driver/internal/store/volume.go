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
	// Folder says that the image is a folder, with no size of its own.
	Folder   bool  `json:"folder,omitempty"`
	NoAttach bool  `json:"noAttach,omitempty"`
	SizeStep int64 `json:"sizeStep,omitempty"`
	// Inline says that the volume is one pod's, and goes with it.
	Inline bool `json:"inline,omitempty"`
	// Declines names what the volume's class has the driver refuse.
	Declines []string `json:"declines,omitempty"`
	// Login is set on volumes whose growth is checked with the backend.
	Login *Login `json:"login,omitempty"`

	// Source is the ID of the snapshot or volume that this one started as a copy of.
	Source    string `json:"source,omitempty"`
	Encrypted bool   `json:"encrypted,omitempty"`

	// These three are saved after formatting and before first use. A volume without them holds no
	// data, whatever a half-finished format left in the image.
	HasLUKSHeader bool   `json:"hasLUKSHeader,omitempty"`
	Filesystem    string `json:"filesystem,omitempty"`
	// Raw says that the volume has been used as a block device, and may hold anything.
	Raw bool `json:"raw,omitempty"`
	// Unsettled says that the filesystem is a copy, which has yet to be recovered and grown.
	Unsettled bool `json:"unsettled,omitempty"`

	AttachedTo []string `json:"attachedTo,omitempty"`
	// ReadOnly and Shared describe the present attachments. Only readers can share.
	ReadOnly bool `json:"readOnly,omitempty"`
	Shared   bool `json:"shared,omitempty"`
	// Stages is keyed by node.
	Stages map[string]*Stage `json:"stages,omitempty"`
}

// Stage is a node's use of a volume. It is saved before the work that it describes, so that a
// retry knows what to undo; only the mount table says whether that work was finished.
type Stage struct {
	Path         string `json:"path"`
	Device       string `json:"device,omitempty"`
	DeviceNumber uint64 `json:"deviceNumber,omitempty"`
	// Tag is empty in format 1, which used the volume's.
	Tag      string `json:"tag,omitempty"`
	Block    bool   `json:"block,omitempty"`
	ReadOnly bool   `json:"readOnly,omitempty"`
	// Targets are the paths at which the volume has been published, oldest first.
	Targets []string `json:"targets,omitempty"`
}

// MountPoint is the staging path, or for a block volume the device file in that directory.
func (s *Stage) MountPoint() string {
	if s.Block {
		return filepath.Join(s.Path, "device")
	}
	return s.Path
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
	return s.remove(id.String(), s.ImagePath(id), s.statePath(id))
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

// Attachments counts the volumes that are attached to the node.
func (s *Store) Attachments(node string) (int, error) {
	ids, err := s.IDs()
	if err != nil {
		return 0, err
	}
	count := 0
	for _, id := range ids {
		volume, err := s.Get(id)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return 0, err
		}
		if volume != nil && volume.IsAttachedTo(node) {
			count++
		}
	}
	return count, nil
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
