// Package tarfile writes tar archives.
package tarfile

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"strings"
)

// Write puts an archive of what files adds on out.
func Write(out io.Writer, files func(*tar.Writer) error) error {
	w := tar.NewWriter(out)
	if err := files(w); err != nil {
		return err
	}
	return w.Close()
}

// Create is Write to a new file.
func Create(file string, files func(*tar.Writer) error) error {
	out, err := os.Create(file)
	if err != nil {
		return err
	}
	return errors.Join(Write(out, files), out.Close())
}

// AddText adds a file with this content.
func AddText(w *tar.Writer, target, text string, mode int64) error {
	return add(w, target, mode, int64(len(text)), strings.NewReader(text))
}

// AddFile adds a copy of one of the host's files.
func AddFile(w *tar.Writer, target, source string, mode int64) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return add(w, target, mode, info.Size(), file)
}

func add(w *tar.Writer, target string, mode, size int64, content io.Reader) error {
	if err := w.WriteHeader(&tar.Header{Name: strings.TrimPrefix(target, "/"), Mode: mode, Size: size}); err != nil {
		return err
	}
	_, err := io.Copy(w, content)
	return err
}
