//go:build linux

package service_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"

	"github.com/claimcheck/claimcheck/driver/internal/filesystem"
	"github.com/claimcheck/claimcheck/driver/internal/loop"
)

// startSmallRig has its store on a filesystem of its own.
func startSmallRig(t *testing.T, size int64) *rig {
	needLoopDevices(t)
	r := newRig(t)
	r.Expect(os.WriteFile(r.path("small"), nil, 0o600)).To(Succeed())
	r.Expect(os.Truncate(r.path("small"), size)).To(Succeed())
	held, err := loop.Attach(r.ctx, r.path("small"), "small", loop.Mode{})
	r.Expect(err).NotTo(HaveOccurred())
	defer held.Close()
	r.Expect(filesystem.Format(r.ctx, held.Path, filesystem.Ext4)).To(Succeed())
	r.Expect(filesystem.MountDevice(held.Path, r.path("store"), filesystem.Ext4, nil)).To(Succeed())
	return r.start()
}

// leaveFree takes up the rest of the store.
func (r *rig) leaveFree(size int64) {
	filler, err := os.Create(r.path("store", "filler"))
	r.Expect(err).NotTo(HaveOccurred())
	defer func() { r.Expect(filler.Close()).To(Succeed()) }()
	r.Expect(unix.Syncfs(int(filler.Fd()))).To(Succeed())
	var taken int64
	for step := int64(mib); step >= 4096; step /= 16 {
		for unix.Fallocate(int(filler.Fd()), 0, taken, step) == nil {
			taken += step
		}
	}
	if size > 0 {
		r.Expect(filler.Truncate(taken - size)).To(Succeed())
	}
	r.Expect(filler.Sync()).To(Succeed())
}

func TestFullStore(t *testing.T) {
	r := startSmallRig(t, 64*mib)
	used, blank := r.createKind(plainXFS, gib, nil).up(), r.createKind(plainXFS, gib, nil)
	data := used.write()
	r.Expect(blank.attach()).To(Succeed())
	full := failWith(codes.ResourceExhausted, "no space")

	// First there is room for state but not for data, and then for neither.
	for _, free := range []int64{256 << 10, 0} {
		r.leaveFree(free)
		r.Expect(errorOf(used.trySnapshot("s"))).To(full)
		r.Expect(errorOf(r.tryKind(plainXFS, "clone", gib, used.asSource()))).To(full)
		r.Expect(blank.stage(nil)).To(full)
	}
	r.leaveFree(0)
	r.Expect(errorOf(r.tryCreate("another", gib, nil, nil))).To(full)
	r.Expect(r.store.IDs()).To(HaveLen(2))
	r.Expect(filepath.Glob(r.path("store", "snapshots", "*"))).To(BeEmpty())
	r.Expect(filepath.Glob(r.path("store", "tmp", "*"))).To(BeEmpty())
	r.Expect(used.read()).To(Equal(data))

	// Deleting a volume is the way out, so that has to work without space.
	used.remove()
	blank.up().write()
}
