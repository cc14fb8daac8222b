package vm

import (
	"archive/tar"
	"io"
	"os"

	"github.com/claimcheck/claimcheck/internal/sys/tarfile"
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
	return tarfile.Write(disk, func(archive *tar.Writer) error {
		for _, file := range files {
			if err := file.addTo(archive); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f File) addTo(archive *tar.Writer) error {
	if f.Path == "" {
		return tarfile.AddText(archive, f.Name, string(f.Text), 0o755)
	}
	return tarfile.AddFile(archive, f.Name, f.Path, 0o755)
}
