//go:build linux

// Package inspection answers the client of package inspect.
package inspection

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"

	"github.com/claimcheck/claimcheck/driver/inspect"
	"github.com/claimcheck/claimcheck/driver/internal/alias"
	"github.com/claimcheck/claimcheck/driver/internal/store"
	"github.com/claimcheck/claimcheck/driver/internal/wire"
)

type backend struct{ store *store.Store }

// Handler serves the store to those who have the key, and with an empty key to nobody.
func Handler(s *store.Store, key string) http.Handler {
	b := backend{s}
	mux := http.NewServeMux()
	mux.Handle("GET /"+wire.Calls, reply(b.calls))
	mux.Handle("GET /"+wire.Volume, reply(b.volume))
	mux.Handle("GET /"+wire.Volumes, reply(b.volumes))
	mux.Handle("GET /"+wire.Snapshot, reply(b.snapshot))
	mux.Handle("POST /"+wire.Contains, http.MaxBytesHandler(reply(b.contains), wire.MaxNeedle))
	mux.Handle("POST /"+wire.Hold, reply(b.holdGrowth(true)))
	mux.Handle("POST /"+wire.Unhold, reply(b.holdGrowth(false)))
	mux.Handle("POST /"+wire.Delay, http.MaxBytesHandler(reply(b.delay), maxDelayRequest))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if key == "" || subtle.ConstantTimeCompare([]byte(r.Header.Get(wire.KeyHeader)), []byte(key)) != 1 {
			http.Error(w, "this is only for those who may get the Secret "+wire.KeySecret, http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func reply[T any](answer func(r *http.Request, volumeID string) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		value, err := answer(r, alias.VolumeID(r.URL.Query().Get(wire.VolumeParameter)))
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		// This fails only if the client has gone.
		_ = json.NewEncoder(w).Encode(wire.Reply[T]{Answered: true, Value: value})
	}
}

func (b backend) calls(_ *http.Request, volumeID string) ([]inspect.Call, error) {
	return b.store.Calls(volumeID)
}

func (b backend) volume(_ *http.Request, volumeID string) (*inspect.Volume, error) {
	if id, err := store.ParseID(volumeID); err == nil {
		return b.describe(id)
	}
	return nil, nil
}

func (b backend) volumes(*http.Request, string) ([]inspect.Volume, error) {
	ids, err := b.store.IDs()
	if err != nil {
		return nil, err
	}
	var volumes []inspect.Volume
	for _, id := range ids {
		volume, err := b.describe(id)
		if err != nil {
			return nil, err
		}
		if volume != nil {
			volumes = append(volumes, *volume)
		}
	}
	return volumes, nil
}

// describe reports a volume as long as any part of it is on disk.
func (b backend) describe(id store.ID) (*inspect.Volume, error) {
	state, err := b.store.Get(id)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	size, err := b.store.ImageBytes(id)
	noImage := errors.Is(err, fs.ErrNotExist)
	if err != nil && !noImage {
		return nil, err
	}
	if state == nil && noImage {
		return nil, nil
	}
	volume := &inspect.Volume{ID: id.String(), BackingBytes: size}
	if state != nil {
		volume.CapacityBytes, volume.Encrypted, volume.AttachedTo = state.CapacityBytes, state.Encrypted, state.AttachedTo
		volume.Name, volume.Zone, volume.SizeStep = state.Name, state.Zone, state.SizeStep
	}
	return volume, nil
}

// snapshot, like describe, reports one as long as any part of it is on disk.
func (b backend) snapshot(_ *http.Request, id string) (*inspect.Snapshot, error) {
	state, err := b.store.Snapshot(id)
	if err == nil {
		return &inspect.Snapshot{ID: id, SourceID: state.SourceID, SizeBytes: state.SizeBytes}, nil
	}
	if !errors.Is(err, store.ErrNoSnapshot) {
		return nil, err
	}
	if found, err := b.store.HasSnapshotData(id); err != nil || !found {
		return nil, err
	}
	return &inspect.Snapshot{ID: id}, nil
}

func (b backend) contains(r *http.Request, volumeID string) (bool, error) {
	id, err := store.ParseID(volumeID)
	if err != nil {
		return false, err
	}
	needle, err := io.ReadAll(r.Body)
	if err != nil {
		return false, err
	}
	return b.store.ImageContains(r.Context(), id, needle)
}

func (b backend) holdGrowth(hold bool) func(*http.Request, string) (struct{}, error) {
	return func(r *http.Request, volumeID string) (struct{}, error) {
		return struct{}{}, b.store.With(r.Context(), volumeID, func(volume *store.Volume) error {
			volume.GrowthHeld = hold
			if err := b.store.Put(volume); err != nil {
				return err
			}
			return b.store.SizeImage(volume)
		})
	}
}
