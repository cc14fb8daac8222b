//go:build linux

package store

import (
	"errors"
	"slices"

	"github.com/claimcheck/claimcheck/driver/internal/sparse"
)

// GroupIDFor derives the ID from the group snapshot's name, as IDFor does.
func (s *Store) GroupIDFor(name string) string { return "group-" + digest(s.id + name)[:24] }

// Group lists the snapshots of a group, which has no state apart from them.
func (s *Store) Group(id string) ([]*Snapshot, error) {
	all, err := s.Snapshots()
	return slices.DeleteFunc(all, func(snapshot *Snapshot) bool { return snapshot.Group != id }), err
}

// TakeGroup copies volumes as they all were at one moment, or leaves nothing. The caller holds the locks of the group and of the volumes.
func (s *Store) TakeGroup(id string, sources []*Volume) (members []*Snapshot, err error) {
	var jobs []sparse.Job
	for _, source := range sources {
		member := s.snapshotOf(id+"/"+source.ID.String(), source)
		member.Group = id
		members, jobs = append(members, member), append(jobs, sparse.Job{Target: s.snapshotImage(member.ID), Source: s.ImagePath(source.ID)})
	}
	// An attempt that was cut short may have left members of another moment.
	if err = s.RemoveSnapshots(members); err == nil {
		err = sparse.CopyTogether(jobs...)
	}
	for i := 0; i < len(members) && err == nil; i++ {
		err = writeJSON(s, s.snapshotState(members[i].ID), *members[i])
	}
	if err != nil {
		return nil, errors.Join(err, s.RemoveSnapshots(members))
	}
	return members, nil
}

// RemoveSnapshots is RemoveSnapshot for each.
func (s *Store) RemoveSnapshots(snapshots []*Snapshot) (err error) {
	for _, snapshot := range snapshots {
		err = errors.Join(err, s.RemoveSnapshot(snapshot.ID))
	}
	return err
}
