package devices

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/moby/sys/mountinfo"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
)

func TestOnlyFilesOnTheNodesOwnDiskAreItsOwn(t *testing.T) {
	g, root := NewWithT(t), t.TempDir()
	create := func(path string) file {
		var stat unix.Stat_t
		g.Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
		g.Expect(os.WriteFile(path, nil, 0o644)).To(Succeed())
		g.Expect(unix.Stat(path, &stat)).To(Succeed())
		return file{stat.Dev, stat.Ino}
	}
	own, elsewhere := create(root+"/lib/driver/image"), filepath.Join(t.TempDir(), "image")
	create(root + "/volume/image")
	create(root + "/export")
	outside := create(elsewhere)
	g.Expect(os.Symlink(elsewhere, root+"/link")).To(Succeed())

	found, err := readDisk(root, []*mountinfo.Info{
		{Mountpoint: root + "/volume", Major: 4000, FSType: "nfs4"}, {Mountpoint: root + "/export", Major: 4000, Minor: 1, FSType: "fuse"},
		{Mountpoint: kubeletDir + "plugins/a/globalmount", Root: "/", Major: loopMajor, Minor: 200},
		{Mountpoint: kubeletDir + "plugins/b/globalmount", Root: "/folder", Major: loopMajor, Minor: 201},
		{Mountpoint: "/lib/modules", Root: "/", Major: loopMajor, Minor: 202}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(found.files).To(And(HaveLen(2), HaveKey(own), Not(HaveKey(outside))), "the image, and the link itself")
	g.Expect(found.devices).To(Equal(map[uint64]bool{unix.Mkdev(loopMajor, 200): true}))
}
