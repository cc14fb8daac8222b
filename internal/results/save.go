package results

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Save writes results.json in dir, which it creates. A reader sees the old file or the new one, never a part.
func Save(dir string, f File) error {
	return save(dir, f, func(path string, data []byte, mode os.FileMode) error { return renameio.WriteFile(path, data, mode) })
}

// SaveInPlace is Save for a folder that takes no new file. It is not atomic.
func SaveInPlace(dir string, f File) error { return save(dir, f, os.WriteFile) }

func save(dir string, f File, write func(string, []byte, os.FileMode) error) error {
	path := filepath.Join(dir, FileName)
	data, err := json.MarshalIndent(withRequiredFields(f), "", "  ")
	if err != nil {
		return fmt.Errorf("encoding %s: %w", path, err)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("creating the report folder: %w", err)
	}
	if err := write(path, append(data, '\n'), 0o644); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// withRequiredFields fills in what a run that ended early lacks, so that its file can still be loaded.
func withRequiredFields(f File) File {
	runs := append([]Run{}, f.Runs...)
	for i := range runs {
		if runs[i].Kubernetes == "" {
			runs[i].Kubernetes = "unknown"
		}
		if runs[i].Specs == nil {
			runs[i].Specs = []Spec{}
		}
	}
	return File{SchemaVersion: SchemaVersion, Runs: runs}
}
