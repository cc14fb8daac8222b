package vm

import (
	"archive/tar"
	"errors"
	"io"
	"os"
)

// scratchSize is sparse. It holds the engine's images, the nodes and their volumes.
const scratchSize = 64 << 30

// File goes into the guest's working folder.
type File struct {
	Name string
	// Path is where the content is on the host. Without one, it is Text.
	Path string
	Text []byte
}

// namelessFile takes no room once it is closed, however this process ends.
func namelessFile(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "vm-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

func pack(disk io.Writer, files []File) error {
	archive := tar.NewWriter(disk)
	for _, file := range files {
		if err := file.addTo(archive); err != nil {
			return err
		}
	}
	return archive.Close()
}

func (f File) addTo(archive *tar.Writer) error {
	header := &tar.Header{Name: f.Name, Mode: 0o755, Size: int64(len(f.Text))}
	if f.Path == "" {
		err := archive.WriteHeader(header)
		_, writeErr := archive.Write(f.Text)
		return errors.Join(err, writeErr)
	}
	content, err := os.Open(f.Path)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	info, err := content.Stat()
	if err != nil {
		return err
	}
	header.Size = info.Size()
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.Copy(archive, content)
	return err
}
