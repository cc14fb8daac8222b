package images

import (
	"archive/tar"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/sys/proc"
	"github.com/claimcheck/claimcheck/internal/sys/tarfile"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func writeIndexedArchive(g Gomega, file string) {
	g.Expect(tarfile.Create(file, func(w *tar.Writer) (err error) {
		for _, name := range []string{"blobs/sha256/1", "index.json", "manifest.json", "oci-layout"} {
			err = errors.Join(err, tarfile.AddText(w, name, name+";", 0o644))
		}
		return err
	})).To(Succeed())
}

func TestTheImagesOfAReleaseLoseTheirIndexes(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	archives := []string{filepath.Join(dir, "coredns.tar"), filepath.Join(dir, "pause.tar")}
	for _, archive := range archives {
		writeIndexedArchive(g, archive)
	}
	g.Expect(dropIndexes(dir)).To(Succeed())
	for _, archive := range archives {
		g.Expect(proc.Output(exec.Command("tar", "-xOf", archive))).To(Equal("blobs/sha256/1;manifest.json;"))
	}
}

func TestAnExportHasNoIndexAndFailsWithDocker(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	testkit.Write(t, dir, "docker", "#!/bin/sh\ncat \"$0.tar\"; [ \"$3\" = whole ] || { echo broke off >&2; exit 1; }\n")
	writeIndexedArchive(g, filepath.Join(dir, "docker.tar"))

	archive := filepath.Join(dir, archiveName)
	g.Expect(exportImage(t.Context(), "whole", archive)).To(Succeed())
	g.Expect(proc.Output(exec.Command("tar", "-xOf", archive))).To(Equal("blobs/sha256/1;manifest.json;"))
	g.Expect(exportImage(t.Context(), "broken", archive)).To(testkit.FailSaying("broke off"))
}
