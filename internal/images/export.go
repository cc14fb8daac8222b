package images

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/claimcheck/claimcheck/internal/sys/proc"
	"github.com/claimcheck/claimcheck/internal/sys/tarfile"
)

// onePlatform is in the cache key of each archive that has lost its index.
const onePlatform = "one platform"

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

// dropIndexes makes each archive in a folder one that any node can import.
func dropIndexes(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		err = errors.Join(err, dropIndex(filepath.Join(dir, entry.Name())))
	}
	return err
}

func dropIndex(archive string) error {
	whole, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer func() { _ = whole.Close() }()
	if err := os.Remove(archive); err != nil {
		return err
	}
	return tarfile.Create(archive, func(w *tar.Writer) error { return copyWithoutIndex(w, tar.NewReader(whole)) })
}

// copyWithoutIndex leaves an importer only manifest.json to go by, which names the one platform that is there.
// The index of an image that containerd has pulled, for Docker or into a stock node, also names all those that it left out.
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
