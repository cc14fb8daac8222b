package images

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"path"

	"github.com/claimcheck/claimcheck/internal/sys/proc"
	"github.com/claimcheck/claimcheck/internal/sys/tarfile"
)

// exportImage writes an image of the engine as an archive that any node can import.
func exportImage(ctx context.Context, name, archive string) error {
	reader, writer := io.Pipe()
	defer func() { _ = reader.Close() }()
	cmd := proc.Command(ctx, "docker", "save", "--", name)
	cmd.Stdout = writer
	go func() {
		_, err := proc.Output(cmd)
		writer.CloseWithError(err)
	}()
	if err := tarfile.Create(archive, func(w *tar.Writer) error { return copyWithoutIndex(w, tar.NewReader(reader)) }); err != nil {
		return err
	}
	// How docker ended comes after the archive's end.
	_, err := io.Copy(io.Discard, reader)
	return err
}

// copyWithoutIndex leaves an importer only manifest.json to go by, which names the one platform that is there.
// With the containerd image store, the index of a pulled image also names all those that were never pulled.
func copyWithoutIndex(to *tar.Writer, from *tar.Reader) error {
	for {
		header, err := from.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if name := path.Clean(header.Name); name == "index.json" || name == "oci-layout" {
			continue
		}
		if err := to.WriteHeader(header); err != nil {
			return err
		}
		if _, err := io.Copy(to, from); err != nil {
			return err
		}
	}
}
