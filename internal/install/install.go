// Package install reads what --install names (manifests, kustomize folders, Helm charts and scripts), applies it, and waits until it is ready.
package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const maxFileSize = 16 << 20

// Source is how a user's own driver is installed.
type Source struct {
	Paths []string
	// Values and Set are for the charts among the paths.
	Values, Set []string
	// Key digests all that is installed.
	Key string
	// HasScript says that one of the paths is a script.
	HasScript bool
}

// Step is one of a source's paths: a script, or else manifests.
type Step struct {
	Script    string
	Manifests []Manifest
}

// Steps are an installation on one version, in order.
type Steps []Step

// Read checks a source, so that a mistake shows before a cluster is made.
func Read(paths, values, set []string) (*Source, error) {
	s := &Source{Paths: paths, Values: values, Set: set}
	if len(values)+len(set) > 0 && !slices.ContainsFunc(s.Paths, isChart) {
		return nil, errors.New("--values and --set are for a Helm chart, and --install names none")
	}
	steps, err := s.For(versions.Newest())
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		if err := s.digest(step); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Source) digest(step Step) error {
	if step.Script != "" {
		key, err := cache.FileKey(step.Script)
		s.Key, s.HasScript = cache.Key(s.Key, key), true
		return err
	}
	for _, manifest := range step.Manifests {
		text, err := manifest.Text()
		if err != nil {
			return err
		}
		s.Key = cache.Key(s.Key, string(text))
	}
	return nil
}

func (s *Source) String() string {
	if s == nil {
		return "the reference driver"
	}
	return strings.Join(s.Paths, ", ")
}

// For reads the source as it is to be installed on a version, of which a chart may take notice.
func (s *Source) For(version versions.Version) (steps Steps, err error) {
	for _, path := range s.Paths {
		step, err := s.read(path, version)
		if err == nil && step.Script == "" && len(Steps{step}.Objects()) == 0 {
			err = errors.New("it holds no object, so nothing would be installed")
		}
		if err != nil {
			return nil, fmt.Errorf("--install %s: %w", path, err)
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// Objects lists those of all the steps.
func (steps Steps) Objects() (objects []Object) {
	for _, step := range steps {
		for _, manifest := range step.Manifests {
			objects = append(objects, manifest.Objects...)
		}
	}
	return objects
}

func (s *Source) read(path string, version versions.Version) (step Step, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		err = errors.Unwrap(err)
	case isChart(path):
		step.Manifests, err = s.renderChart(path, version)
	case isKustomization(path):
		step.Manifests, err = kustomize(path)
	case info.IsDir() || isManifest(path):
		step.Manifests, err = readManifests(path)
	case info.Mode()&0o111 == 0:
		err = errors.New("it is neither a manifest, a chart nor executable; for a script, run chmod +x on it")
	case info.Size() == 0:
		err = errors.New("the script is empty")
	default:
		step.Script = path
	}
	return step, err
}

func isManifest(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

func holds(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

// readManifests reads a file, or those in a folder and below it in the order of their names.
func readManifests(root string) (manifests []Manifest, err error) {
	if info, err := os.Stat(root); err == nil && info.IsDir() {
		// The separator makes the walk follow a link to the folder.
		root += string(filepath.Separator)
	}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch hidden := path != root && strings.HasPrefix(filepath.Base(path), "."); {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir() && (isKustomization(path) || holds(path, chartFile)):
			return fmt.Errorf("%s has no plain manifests; name it with an --install of its own", path)
		case hidden || entry.IsDir() || !isManifest(path):
			return nil
		}
		text, err := readFile(path)
		if err != nil {
			return err
		}
		manifest, err := parse(path, text)
		manifests = append(manifests, manifest)
		return err
	})
	if err == nil && len(manifests) == 0 {
		err = errors.New("the folder has no .yaml, .yml or .json file")
	}
	return manifests, err
}

func readFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileSize {
		return nil, fmt.Errorf("%s is larger than the limit of 16 MiB", path)
	}
	return os.ReadFile(path)
}
