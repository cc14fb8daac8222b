package results_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/claimcheck/claimcheck/internal/results"
)

func jobWithEvidence(dir, version, id, path string) results.Source {
	failed := spec(id, results.Failed)
	failed.Evidence = []results.Evidence{{Name: "log", Path: path, Excerpt: "the end"}}
	return results.Source{Path: filepath.Join(dir, results.FileName), File: file(run(version, failed))}
}

func copyEvidence(t *testing.T, out string, sources ...results.Source) (evidence []results.Evidence, warnings []string) {
	t.Helper()
	merged, err := results.Merge(sources...)
	noError(t, err)
	warnings, err = merged.CopyEvidence(out)
	noError(t, err)
	for _, r := range merged.Runs {
		for _, s := range r.Specs {
			evidence = append(evidence, s.Evidence...)
		}
	}
	return evidence, warnings
}

func TestEvidenceOfTheSameNameDoesNotCollide(t *testing.T) {
	var sources []results.Source
	ids := []string{"../../x", "a/x", "a_x"}
	for _, id := range ids {
		dir := t.TempDir()
		writeFile(t, dir, "evidence/log.html", "log of "+id)
		sources = append(sources, jobWithEvidence(dir, "v1.29.4", id, "evidence/log.html"))
	}
	for name, out := range map[string]string{"new folder": t.TempDir(), "an input": filepath.Dir(sources[1].Path)} {
		evidence, warnings := copyEvidence(t, out, sources...)
		for i, id := range ids {
			if got := readFile(t, filepath.Join(out, evidence[i].Path)); got != "log of "+id || !evidence[i].InFolder() {
				t.Errorf("%s: %s has %q at %s; warnings: %q", name, id, got, evidence[i].Path, warnings)
			}
		}
		if !strings.HasSuffix(evidence[0].Path, ".txt") {
			t.Errorf("a browser would not show %s as text", evidence[0].Path)
		}
	}
}

func TestUnreadableEvidenceKeepsItsExcerpt(t *testing.T) {
	job, outside := t.TempDir(), t.TempDir()
	noError(t, os.Symlink(writeFile(t, outside, "private.txt", "private"), filepath.Join(job, "link.txt")))
	noError(t, os.Symlink(outside, filepath.Join(job, "linked")))
	for _, path := range []string{"absent.txt", "link.txt", "linked/private.txt", "."} {
		out := t.TempDir()
		evidence, warnings := copyEvidence(t, out, jobWithEvidence(job, "v1.29.4", "a/x", path))
		copies, err := os.ReadDir(out)
		noError(t, err)
		if len(copies) != 0 || len(warnings) != 1 || evidence[0] != (results.Evidence{Name: "log", Excerpt: "the end"}) {
			t.Errorf("%s: copied %v, kept %+v, warned %q", path, copies, evidence, warnings)
		}
	}
}
