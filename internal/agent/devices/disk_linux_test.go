package devices

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/moby/sys/mountinfo"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
)

func create(g Gomega, path string) file {
	var stat unix.Stat_t
	g.Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
	g.Expect(os.WriteFile(path, nil, 0o644)).To(Succeed())
	g.Expect(unix.Stat(path, &stat)).To(Succeed())
	return file{stat.Dev, stat.Ino}
}

func TestADeletedFileStaysTheNodesOwnWhileADeviceUsesIt(t *testing.T) {
	g, root := NewWithT(t), t.TempDir()
	kept := filepath.Join(root, "kept")
	g.Expect(os.Mkdir(kept, 0o700)).To(Succeed())
	used, idle, foreign := create(g, root+"/data/used"), create(g, root+"/data/idle"), create(g, t.TempDir()+"/foreign")
	read := func() disk {
		found, err := readDisk(root, nil)
		g.Expect(err).NotTo(HaveOccurred())
		return found
	}
	inUse := map[file]bool{used: true, foreign: true}
	g.Expect(read().keep(kept, inUse)).To(Succeed())
	g.Expect(os.RemoveAll(root + "/data")).To(Succeed())
	g.Expect(read().keep(kept, inUse)).To(Succeed())
	g.Expect(read().files).To(And(HaveKey(used), Not(HaveKey(idle)), Not(HaveKey(foreign))))

	g.Expect(read().keep(kept, nil)).To(Succeed())
	g.Expect(read().files).To(BeEmpty(), "a detached file's space should be free again")
}

func TestOnlyFilesOnTheNodesOwnDiskAreItsOwn(t *testing.T) {
	g, root := NewWithT(t), t.TempDir()
	own, elsewhere := create(g, root+"/lib/driver/image"), filepath.Join(t.TempDir(), "image")
	create(g, root+"/volume/image")
	create(g, root+"/export")
	outside := create(g, elsewhere)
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
