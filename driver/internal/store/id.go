//go:build linux

package store

import (
	"fmt"
	"regexp"
)

// ID is a volume ID that is known to be safe in paths and device names.
type ID struct{ text string }

var idPattern = regexp.MustCompile(`^ref-[0-9a-f]{24}$`)

// ParseID returns ErrNotFound for whatever no store could have issued.
func ParseID(text string) (ID, error) {
	if !idPattern.MatchString(text) {
		return ID{}, fmt.Errorf("%w: %q", ErrNotFound, text)
	}
	return ID{text}, nil
}

// IDFor derives the ID from the volume's name, so that a repeated creation finds the same volume.
func (s *Store) IDFor(name string) ID { return ID{"ref-" + digest(s.id + name)[:24]} }

func (id ID) String() string { return id.text }
