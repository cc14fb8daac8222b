package results

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// CopyEvidence copies the evidence of the merged results into dir, and points them at the copies.
// A file that cannot be read earns a warning and loses its path; its excerpt stays.
func (m Merged) CopyEvidence(dir string) (warnings []string, err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("creating the report folder: %w", err)
	}
	for _, run := range m.Runs {
		for i := range run.Specs {
			spec := &run.Specs[i]
			from := filepath.Dir(m.origins[cell{run.Kubernetes, spec.ID}])
			if len(spec.Evidence) == 0 || sameFolder(from, dir) {
				continue
			}
			folder := path.Join("evidence", safeName(run.Kubernetes), safeName(spec.ID))
			spec.Evidence = slices.Clone(spec.Evidence) // The source still holds the original.
			for j := range spec.Evidence {
				evidence := &spec.Evidence[j]
				if evidence.Path == "" {
					continue
				}
				data, err := readInside(from, evidence.Path)
				if err != nil {
					warnings = append(warnings, Printable(fmt.Sprintf("%s on %s: only the excerpt of %s in %s is kept: %v",
						spec.ID, run.Kubernetes, evidence.Path, from, err)))
					evidence.Path = ""
					continue
				}
				evidence.Path = path.Join(folder, nameOfCopy(evidence.Path, data))
				if err := writeInside(dir, evidence.Path, data); err != nil {
					return warnings, fmt.Errorf("copying evidence into %s: %w", dir, err)
				}
			}
		}
	}
	return warnings, nil
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// readInside follows no link out of dir: a job's artefact must not pull the host's files into a published report.
func readInside(dir, name string) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	info, err := root.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > MaxFileSize:
		return nil, fmt.Errorf("it is over the limit of %d MiB", MaxFileSize>>20)
	}
	return root.ReadFile(name)
}

func writeInside(dir, name string, data []byte) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	return root.WriteFile(name, data, 0o644)
}

// nameOfCopy starts with a digest of the content, so that two different files never share a name.
func nameOfCopy(original string, data []byte) string {
	digest := sha256.Sum256(data)
	prefix := fmt.Sprintf("%x-", digest[:6])
	name := prefix + safeName(strings.TrimPrefix(path.Base(original), prefix))
	// A browser would run what it finds in a file called .html or .svg.
	if !slices.Contains([]string{".txt", ".log", ".yaml", ".json"}, path.Ext(name)) {
		name += ".txt"
	}
	return name
}

var unsafeInName = regexp.MustCompile(`^\.+|[^A-Za-z0-9._-]+`)

func safeName(text string) string {
	const limit = 100
	name := unsafeInName.ReplaceAllString(text, "_")
	return name[:min(len(name), limit)]
}
