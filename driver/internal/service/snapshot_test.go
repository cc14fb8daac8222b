//go:build linux

package service_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"

	"github.com/claimcheck/claimcheck/driver/internal/store"
	"github.com/claimcheck/claimcheck/driver/internal/tool"
)

func (v *volume) asSource() *csi.VolumeContentSource {
	return &csi.VolumeContentSource{Type: &csi.VolumeContentSource_Volume{Volume: &csi.VolumeContentSource_VolumeSource{VolumeId: v.id}}}
}

func (v *volume) trySnapshot(name string) (*csi.VolumeContentSource, error) {
	response, err := v.r.controller.CreateSnapshot(v.r.ctx, &csi.CreateSnapshotRequest{Name: name, SourceVolumeId: v.id})
	return fromSnapshot(response.GetSnapshot().GetSnapshotId()), err
}

func fromSnapshot(id string) *csi.VolumeContentSource {
	return &csi.VolumeContentSource{Type: &csi.VolumeContentSource_Snapshot{Snapshot: &csi.VolumeContentSource_SnapshotSource{SnapshotId: id}}}
}

func (v *volume) snapshot() *csi.VolumeContentSource {
	v.r.t.Helper()
	snapshot, err := v.trySnapshot(rand.Text())
	v.r.Expect(err).NotTo(HaveOccurred())
	return snapshot
}

func (r *rig) deleteSnapshot(snapshot *csi.VolumeContentSource) error {
	return errorOf(r.controller.DeleteSnapshot(r.ctx, &csi.DeleteSnapshotRequest{SnapshotId: snapshot.GetSnapshot().GetSnapshotId()}))
}

func TestCopiesOfAVolumeInUse(t *testing.T) {
	forKinds(t, everyKind, func(r *rig, k kind) {
		source := r.createKind(k, gib, nil).up()
		before := source.write()
		snapshot := source.snapshot()
		after := source.write()
		clone := r.createKind(k, gib, source.asSource()).up()
		r.Expect(clone.read()).To(Equal(after))
		clone.write()
		r.Expect(source.read()).To(Equal(after))
		source.remove()

		restored := r.createKind(k, 3*gib, snapshot)
		restored.twice(func() error { return r.deleteSnapshot(snapshot) })
		r.Expect(restored.up().read()).To(Equal(before))
		r.Expect(restored.size()).To(BeNumerically(">", 3*gib*9/10))
		var stat unix.Stat_t
		r.Expect(unix.Stat(r.store.ImagePath(restored.storeID()), &stat)).To(Succeed())
		r.Expect(stat.Blocks*512).To(BeNumerically("<", 100*mib), "the copy is not sparse")
		clone.remove()
		restored.remove()
		r.expectNothingLeft()
	})
}

func TestCopiesThatAreRefused(t *testing.T) {
	forKinds(t, []kind{plainXFS}, func(r *rig, k kind) {
		folder := kind{parameters: pairs{"quota": "false"}}
		source, inFolder := r.createKind(k, 2*gib, nil).up(), r.createKind(folder, gib, nil)
		refusal := func(k kind, size int64, from *csi.VolumeContentSource) error {
			return errorOf(r.tryKind(k, "copy", size, from))
		}
		for _, from := range []*csi.VolumeContentSource{source.asSource(), source.snapshot()} {
			r.Expect(refusal(k, gib, from)).To(failWith(codes.OutOfRange, "less than the source"))
			r.Expect(refusal(kind{parameters: encrypted}, 2*gib, from)).To(failWith(codes.InvalidArgument, "encrypted=false"))
			r.Expect(refusal(kind{filesystem: "ext4"}, 2*gib, from)).To(failWith(codes.InvalidArgument, "holds xfs"))
			r.Expect(refusal(folder, 2*gib, from)).To(failWith(codes.InvalidArgument, "folder"))
		}
		r.Expect(refusal(k, gib, inFolder.asSource())).To(failWith(codes.InvalidArgument, "folder"))
		r.Expect(errorOf(inFolder.trySnapshot("s"))).To(failWith(codes.InvalidArgument, "folder"))
		r.Expect(refusal(kind{parameters: folder.parameters, block: true}, gib, nil)).To(failWith(codes.InvalidArgument, "folder"))
		itself := &volume{id: r.store.IDFor("copy").String()}
		r.Expect(refusal(k, gib, itself.asSource())).To(failWith(codes.NotFound, "no such volume"))
		r.Expect(r.store.IDs()).To(HaveLen(2))
		r.Expect(r.store.Snapshots()).To(HaveLen(1))
	})
}

func TestSnapshotsUnderWritesAreCrashConsistent(t *testing.T) {
	needPrograms(t, "xfs_repair")
	forKinds(t, []kind{plainXFS}, func(r *rig, k kind) {
		source := r.createKind(k, 128*mib, nil).up()
		// Each burst of files is acknowledged only once it is synced.
		var acknowledged atomic.Int64
		ctx, stop := context.WithCancel(r.ctx)
		var writer errgroup.Group
		defer func() {
			stop()
			r.Expect(writer.Wait()).To(Succeed())
		}()
		bursts := make(chan struct{})
		writer.Go(func() error {
			for {
				select {
				case <-ctx.Done():
					return nil
				case <-bursts:
				}
				for range 50 {
					name := fmt.Sprint(acknowledged.Load())
					if err := writeSynced(filepath.Join(source.target(), name), []byte(name)); err != nil {
						return err
					}
					acknowledged.Add(1)
				}
			}
		})
		for range 5 {
			r.Eventually(bursts).WithTimeout(time.Minute).WithPolling(time.Millisecond).Should(BeSent(struct{}{}))
			least := acknowledged.Load()
			restored := r.createKind(k, 128*mib, source.snapshot()).up()
			for i := range least {
				r.Expect(os.ReadFile(filepath.Join(restored.target(), fmt.Sprint(i)))).To(BeEquivalentTo(fmt.Sprint(i)))
			}
			restored.down()
			r.Expect(tool.Run(r.ctx, "xfs_repair", "-n", "-f", r.store.ImagePath(restored.storeID()))).To(Succeed())
		}
	})
}

func TestExt4CopySurvivesAResizeThatWasKilled(t *testing.T) {
	needPrograms(t, "debugfs")
	forKinds(t, []kind{{name: "ext4", filesystem: "ext4"}}, func(r *rig, k kind) {
		source := r.createKind(k, gib, nil).up()
		data := source.write()
		source.down()
		clone := r.createKind(k, 2*gib, source.asSource())
		// resize2fs clears the resize inode, number 7, and rebuilds it last.
		r.Expect(tool.Run(r.ctx, "debugfs", "-w", "-R", "clri <7>", r.store.ImagePath(clone.storeID()))).To(Succeed())
		r.Expect(clone.up().read()).To(Equal(data))
		r.Expect(clone.size()).To(BeNumerically(">", 3*gib/2))
	})
}

func TestCopyGrowsAlthoughItsFirstStageWasKilled(t *testing.T) {
	forKinds(t, []kind{plainXFS}, func(r *rig, k kind) {
		v := r.createKind(k, gib, nil)
		r.Expect(errors.Join(v.attach(), v.stage(nil), v.promise(2*gib))).To(Succeed())
		// As after a kill between the mount and the growth of a copy.
		r.Expect(r.store.With(r.ctx, v.id, func(state *store.Volume) error {
			state.Unsettled = true
			return r.store.Put(state)
		})).To(Succeed())
		r.Expect(v.up().size()).To(about(2 * gib))
	})
}
