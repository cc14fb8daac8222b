//go:build linux

package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/claimcheck/claimcheck/driver/inspect"
)

// Record files a call under its volume ID, which need not be one of the store's.
func (s *Store) Record(call inspect.Call) error {
	line, err := json.Marshal(call)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(s.callsPath(call.VolumeID), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	// One append needs no lock. The newline leads, so that a torn record cannot spoil the next.
	_, err = file.Write(append([]byte{'\n'}, line...))
	return errors.Join(err, file.Close())
}

// Calls returns the calls on a volume, oldest first.
func (s *Store) Calls(volumeID string) ([]inspect.Call, error) {
	data, err := os.ReadFile(s.callsPath(volumeID))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var calls []inspect.Call
	for line := range bytes.Lines(data) {
		// What does not decode is being written just now, or was torn by a full disk.
		var call inspect.Call
		if json.Unmarshal(line, &call) == nil {
			calls = append(calls, call)
		}
	}
	slices.SortStableFunc(calls, func(a, b inspect.Call) int { return a.Time.Compare(b.Time) })
	return calls, nil
}

func (s *Store) callsPath(volumeID string) string {
	if id, err := ParseID(volumeID); err == nil {
		return s.path(callsDir, id.String()+".jsonl")
	}
	return s.path(callsDir, digest(volumeID)+".jsonl")
}
