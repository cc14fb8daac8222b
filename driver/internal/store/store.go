//go:build linux

// Package store is the driver's backend: a directory that the controller and all nodes share.
package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// Format is the version of the store's files. Newer ones are refused.
const Format = 2

const (
	identityFile = "store.json"
	lockFile     = "lock"
	volumesDir   = "volumes"
	imagesDir    = "images"
	snapshotsDir = "snapshots"
	callsDir     = "calls"
	nodesDir     = "nodes"
	tempDir      = "tmp"
)

var (
	// ErrNotFound means that the store has no such volume.
	ErrNotFound = errors.New("no such volume")
	// ErrNoSnapshot means that the store has no such snapshot.
	ErrNoSnapshot = errors.New("no such snapshot")
	// ErrNewerFormat means that a later release wrote the file.
	ErrNewerFormat = errors.New("written by a newer claimcheck")

	storeIDPattern = regexp.MustCompile(`^[0-9a-f]{12}$`)
)

// Store is safe for use by many goroutines and processes.
type Store struct {
	root string
	id   string
}

type identity struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
}

// record is whatever is kept as a file with a format version.
type record interface{ identity | Volume | Snapshot }

// Open opens the store in an existing directory, and sets it up if it is new.
func Open(ctx context.Context, root string) (*Store, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	blank := &Store{root: root}
	unlock, err := blank.Lock(ctx, identityFile)
	if err != nil {
		return nil, fmt.Errorf("opening the store: %w", err)
	}
	defer unlock()

	s, err := OpenExisting(root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// A store of format 1 lacks the snapshots' directory.
	for _, dir := range []string{volumesDir, imagesDir, snapshotsDir, callsDir, nodesDir, tempDir} {
		if err := os.MkdirAll(blank.path(dir), 0o755); err != nil {
			return nil, err
		}
	}
	defer blank.fillReserve()
	if s != nil {
		return s, nil
	}
	id := digest(rand.Text())[:12]
	if err := writeJSON(blank, blank.path(identityFile), identity{Format: Format, ID: id}); err != nil {
		return nil, err
	}
	return OpenExisting(root)
}

// OpenExisting neither writes nor waits. It returns fs.ErrNotExist if the store was never set up.
func OpenExisting(root string) (*Store, error) {
	found, err := readJSON[identity](filepath.Join(root, identityFile))
	if err != nil {
		return nil, err
	}
	if !storeIDPattern.MatchString(found.ID) {
		return nil, fmt.Errorf("the store at %s has the malformed ID %q", root, found.ID)
	}
	return &Store{root: root, id: found.ID}, nil
}

// TagPrefix starts the Tag of every volume of this store, and of no other store.
func (s *Store) TagPrefix() string { return "claimcheck-" + s.id + "-" }

// Tag names a volume's files and devices. Devices belong to the host, which clusters share.
func (s *Store) Tag(id ID) string { return s.TagPrefix() + id.String() }

// NodeTag names what one node makes for a volume, since readers share both the volume and the
// kernel. It starts with the volume's Tag.
func (s *Store) NodeTag(id ID, node string) string { return s.Tag(id) + "-" + digest(node)[:10] }

func (s *Store) path(elements ...string) string {
	return filepath.Join(append([]string{s.root}, elements...)...)
}

// digest turns any string into one that is safe in a file name.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

func readJSON[T record](path string) (*T, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// The version is read alone, because the rest of a newer file may not decode.
	var header struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	if header.Format > Format {
		return nil, fmt.Errorf("%s has format %d, and this driver reads %d: %w", path, header.Format, Format, ErrNewerFormat)
	}
	if header.Format < 1 {
		return nil, fmt.Errorf("%s has no format version", path)
	}
	var value T
	if err := json.Unmarshal(data, &value); err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return &value, nil
}

func writeJSON[T record](s *Store, path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(path, append(data, '\n'), 0o600, renameio.WithTempDir(s.path(tempDir))); err != nil {
		return err
	}
	// A rename that a power cut undid could make a volume with data look unformatted.
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// remove deletes the paths in order, after any temporary file that a killed writer left for the ID.
func (s *Store) remove(id string, paths ...string) error {
	temporary, err := os.ReadDir(s.path(tempDir))
	if err != nil {
		return err
	}
	for _, entry := range temporary {
		if strings.Contains(entry.Name(), id) {
			paths = slices.Insert(paths, 0, s.path(tempDir, entry.Name()))
		}
	}
	for _, path := range paths {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	s.fillReserve()
	return nil
}
