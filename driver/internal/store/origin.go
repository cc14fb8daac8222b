//go:build linux

package store

import (
	"github.com/claimcheck/claimcheck/driver/internal/sparse"
)

// Content is what a copy of a volume inherits from its state.
type Content struct {
	Encrypted     bool   `json:"encrypted,omitempty"`
	HasLUKSHeader bool   `json:"hasLUKSHeader,omitempty"`
	Filesystem    string `json:"filesystem,omitempty"`
	Raw           bool   `json:"raw,omitempty"`
}

func (v *Volume) content() Content {
	return Content{Encrypted: v.Encrypted, HasLUKSHeader: v.HasLUKSHeader, Filesystem: v.Filesystem, Raw: v.Raw}
}

// Origin is a snapshot or a volume, as something to fill a new volume from.
type Origin struct {
	Content
	SizeBytes int64
	image     string
}

// SnapshotOrigin is good while the snapshot's lock is held.
func (s *Store) SnapshotOrigin(snapshot *Snapshot) Origin {
	return Origin{Content: snapshot.Content, SizeBytes: snapshot.SizeBytes, image: s.snapshotImage(snapshot.ID)}
}

// VolumeOrigin is good while the volume's lock is held.
func (s *Store) VolumeOrigin(volume *Volume) Origin {
	return Origin{Content: volume.content(), SizeBytes: volume.CapacityBytes, image: s.ImagePath(volume.ID)}
}

// Fill gives a new volume the origin's data. The caller saves the state afterwards, so that no
// volume exists with half of its data.
func (s *Store) Fill(volume *Volume, origin Origin) error {
	volume.HasLUKSHeader, volume.Filesystem, volume.Raw = origin.HasLUKSHeader, origin.Filesystem, origin.Raw
	volume.Unsettled = origin.Filesystem != "" || origin.Raw
	return sparse.Copy(s.ImagePath(volume.ID), origin.image)
}
