package images

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"path"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/claimcheck/claimcheck/internal/sys/tarfile"
)

const (
	programDir = "/usr/local/bin"
	// fewerCollections trades memory for processor time, which is what a cluster runs short of.
	fewerCollections = "GOGC=300"
)

// podImage describes an image for pods: a root file system, and perhaps one program in /usr/local/bin.
type podImage struct {
	name   string
	rootfs string
	// program is a file on the host, and programName its name in the image.
	program, programName string
	entrypoint           []string
}

// save writes the image as an archive that containerd can import.
func (p podImage) save(archive, arch string) error {
	layers := []string{p.rootfs}
	if p.program != "" {
		layer := archive + ".layer"
		defer func() { _ = os.Remove(layer) }()
		if err := tarfile.Create(layer, func(w *tar.Writer) error {
			return tarfile.AddFile(w, path.Join(programDir, p.programName), p.program, 0o755)
		}); err != nil {
			return err
		}
		layers = append(layers, layer)
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: p.entrypoint, Env: []string{"PATH=" + programDir + ":/usr/sbin:/usr/bin", fewerCollections}},
	})
	if err != nil {
		return err
	}
	for _, file := range layers {
		layer, err := newPlainLayer(file)
		if err != nil {
			return err
		}
		if image, err = mutate.AppendLayers(image, layer); err != nil {
			return err
		}
	}
	return saveImage(archive, p.name, image)
}

func saveImage(archive, imageName string, image v1.Image) error {
	tag, err := name.NewTag(imageName)
	if err != nil {
		return err
	}
	return tarball.WriteToFile(archive, tag, image)
}

// plainLayer is a tar file that stays uncompressed, which spares every node of every cluster from inflating it.
type plainLayer struct {
	file   string
	digest v1.Hash
	size   int64
}

func newPlainLayer(file string) (plainLayer, error) {
	content, err := os.Open(file)
	if err != nil {
		return plainLayer{}, err
	}
	digest, size, err := v1.SHA256(content)
	return plainLayer{file, digest, size}, errors.Join(err, content.Close())
}

func (l plainLayer) Digest() (v1.Hash, error)             { return l.digest, nil }
func (l plainLayer) DiffID() (v1.Hash, error)             { return l.digest, nil }
func (l plainLayer) Compressed() (io.ReadCloser, error)   { return os.Open(l.file) }
func (l plainLayer) Uncompressed() (io.ReadCloser, error) { return os.Open(l.file) }
func (l plainLayer) Size() (int64, error)                 { return l.size, nil }
func (l plainLayer) MediaType() (types.MediaType, error)  { return types.DockerUncompressedLayer, nil }
