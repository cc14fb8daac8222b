//go:build linux

package service_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/moby/sys/mountinfo"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"

	"github.com/claimcheck/claimcheck/driver/internal/store"
)

func TestVolumeGrowsAndMoves(t *testing.T) {
	needLoopDevices(t)
	for name, parameters := range map[string]pairs{"plain": nil, "encrypted": encrypted} {
		t.Run(name, func(t *testing.T) {
			r := startRig(t)
			if parameters != nil {
				r.startHelper()
			}
			v := r.create(gib, parameters).up()
			data := v.write()
			r.Expect(v.size()).To(about(gib))
			r.Expect(mountinfo.GetMounts(mountinfo.SingleEntryFilter(v.target()))).To(ConsistOf(
				And(HaveField("FSType", "xfs"), HaveField("VFSOptions", ContainSubstring("discard")))))
			r.Expect(os.ReadFile("/sys/block/" + r.loops()[0] + "/size")).To(BeEquivalentTo(fmt.Sprintln(gib / 512)))

			r.serve("a")
			for i, path := range []string{v.target(), v.staging()} {
				size := int64(3+2*i) * gib
				v.twice(func() error { return v.promise(size) }, func() error { return v.expand(path, size, goodSecret) })
				r.Expect(v.size()).To(about(size))
			}
			r.Expect(v.unstage()).To(failWith(codes.FailedPrecondition, "still published"))
			v.down()
			r.Expect(r.store.ImageContains(r.ctx, v.storeID(), data)).To(Equal(parameters == nil))

			r.Expect(v.promise(6 * gib)).To(Succeed())
			v.node = "b"
			r.Expect(v.up().read()).To(Equal(data))
			r.Expect(v.expand(v.staging(), 6*gib, goodSecret)).To(Succeed())
			r.Expect(v.size()).To(about(6 * gib))
			v.down()
			r.expectNoSecretsWritten()
			r.Expect(v.delete()).To(Succeed())
			r.expectNothingLeft()
		})
	}
}

func TestGrowthNeedsTheSecret(t *testing.T) {
	needLoopDevices(t)
	for name, parameters := range map[string]pairs{"backendCheck": checked, "encrypted": encrypted} {
		t.Run(name, func(t *testing.T) {
			r := startRig(t)
			if name == "encrypted" {
				r.startHelper()
			}
			v := r.create(gib, parameters).up()
			r.Expect(v.promise(2 * gib)).To(Succeed())
			r.Expect(v.expand(v.target(), 2*gib, nil)).To(failWith(codes.PermissionDenied, "no secret"))
			r.Expect(v.expand(v.target(), 2*gib, wrongSecret)).To(failWith(codes.PermissionDenied, "wrong credentials"))
			r.Expect(v.size()).To(about(gib))
			r.Expect(v.expand(v.target(), 2*gib, goodSecret)).To(Succeed())
			r.Expect(v.size()).To(about(2 * gib))
			r.expectNoSecretsWritten()
		})
	}
}

func TestGrowthWaitsForTheBackend(t *testing.T) {
	needLoopDevices(t)
	r := startRig(t)
	v := r.create(gib, checked).up()
	hold := func(held bool) {
		r.Expect(r.store.With(r.ctx, v.id, func(state *store.Volume) error {
			state.GrowthHeld = held
			return errors.Join(r.store.Put(state), r.store.SizeImage(state))
		})).To(Succeed())
	}
	hold(true)
	r.Expect(v.promise(2 * gib)).To(Succeed())
	r.Expect(v.expand(v.target(), 2*gib, goodSecret)).To(failWith(codes.Internal, "backend reports 1073741824"))
	r.Expect(v.size()).To(about(gib))
	hold(false)
	r.Expect(v.expand(v.target(), 2*gib, goodSecret)).To(Succeed())
	r.Expect(v.size()).To(about(2 * gib))
}

func TestFailedStageLosesAndLeavesNothing(t *testing.T) {
	needLoopDevices(t)
	r := startRig(t)
	r.startHelper()
	v := r.create(64*mib, encrypted).up()
	data := v.write()
	v.down()

	r.Expect(v.attach()).To(Succeed())
	r.Expect(v.stage(nil)).To(failWith(codes.PermissionDenied, "no secret"))
	r.Expect(v.stage(wrongSecret)).To(failWith(codes.PermissionDenied, "wrong credentials"))
	v.capability = capability("ext4")
	r.Expect(v.stage(goodSecret)).To(failWith(codes.FailedPrecondition, "holds xfs"))
	v.capability = capability("xfs", "no-such-option")
	r.Expect(v.stage(goodSecret)).To(failWith(codes.Internal, "no-such-option"))
	r.Expect(r.mounts()).To(BeEmpty())
	r.Expect(r.loops()).To(BeEmpty())

	v.capability = capability("xfs")
	r.Expect(v.up().read()).To(Equal(data))
}

func TestVolumeComesBackAfterTheHelperDied(t *testing.T) {
	needLoopDevices(t)
	r := startRig(t)
	r.startHelper()
	v := r.create(gib, encrypted).up()
	data := v.write()
	v.down()
	v.up()

	r.killHelper()
	r.startHelper()
	v.down()
	r.Expect(v.up().read()).To(Equal(data))
}

func TestSizesAndFilesystems(t *testing.T) {
	needLoopDevices(t)
	r := startRig(t)
	for _, kind := range []string{"xfs", "ext4"} {
		for _, size := range []int64{1, 20 * gib} {
			v := r.create(size, nil)
			v.capability = capability(kind)
			v.up().write()
			r.Expect(mountinfo.GetMounts(mountinfo.SingleEntryFilter(v.target()))).To(ConsistOf(HaveField("FSType", kind)))
			r.Expect(v.size()).To(BeNumerically(">", max(size, 64*mib)*8/10))
			v.down()
			var stat unix.Stat_t
			r.Expect(unix.Stat(r.store.ImagePath(v.storeID()), &stat)).To(Succeed())
			r.Expect(stat.Blocks*512).To(BeNumerically("<", 100*mib), "%s of %d bytes is not sparse", kind, size)
		}
	}
}

func TestReadOnlyPublishIsReadOnlyOnTheNode(t *testing.T) {
	needLoopDevices(t)
	r := startRig(t)
	// Two peers, as the kubelet's directory is in the plugin's container and on the node.
	inside, outside := r.path("inside"), r.path("outside")
	r.Expect(errors.Join(os.Mkdir(inside, 0o700), os.Mkdir(outside, 0o700))).To(Succeed())
	r.Expect(unix.Mount(inside, inside, "", unix.MS_BIND, "")).To(Succeed())
	r.Expect(unix.Mount("", inside, "", unix.MS_SHARED, "")).To(Succeed())
	r.Expect(unix.Mount(inside, outside, "", unix.MS_BIND, "")).To(Succeed())

	v := r.create(gib, nil).up()
	target := filepath.Join(inside, "target")
	v.twice(func() error { return v.publish(target, true) })
	r.Expect(v.publish(target, false)).To(failWith(codes.AlreadyExists, "readonly=true"))
	data := v.write()
	r.Expect(os.ReadFile(outside + "/target/data")).To(Equal(data))
	r.Expect(os.WriteFile(outside+"/target/data", nil, 0o600)).To(MatchError(unix.EROFS))

	r.Expect(v.promise(2 * gib)).To(Succeed())
	r.Expect(v.expand(target, 2*gib, nil)).To(Succeed())
	r.Expect(v.unpublish(target)).To(Succeed())
	r.Expect(target).NotTo(BeAnExistingFile())
}

func TestCallsLeaveOtherVolumesAlone(t *testing.T) {
	needLoopDevices(t)
	r := startRig(t)
	v, other := r.create(gib, nil).up(), r.create(gib, nil).up()
	data := other.write()
	r.Expect(v.publish(other.target(), false)).To(failWith(codes.AlreadyExists, "is mounted at"))
	r.Expect(v.expand(other.target(), gib, nil)).To(failWith(codes.NotFound, "not mounted"))
	r.Expect(v.unpublish(other.target())).NotTo(Succeed())
	r.Expect(other.read()).To(Equal(data))
}

func TestForcedDetachNeverMountsTwice(t *testing.T) {
	needLoopDevices(t)
	t.Parallel()
	r := startRig(t)
	old := r.create(gib, nil).up()
	data := old.write()
	r.Expect(old.detach()).To(Succeed())

	moved := *old
	moved.node = "b"
	r.Expect(moved.attach()).To(Succeed())
	r.Expect(moved.stage(nil)).To(failWith(codes.Aborted, "still in use"))
	old.down()
	r.Expect(moved.up().read()).To(Equal(data))

	// Even a volume that was deleted under its mounts can be taken down.
	moved.twice(moved.detach, moved.delete)
	moved.down()
	r.Eventually(r.loops).Should(BeEmpty())
	r.expectNothingLeft()
}

func TestAVolumeWithNoQuotaOrAttachmentIsAFolder(t *testing.T) {
	needLoopDevices(t)
	r := startRig(t)
	v := r.create(gib, pairs{"quota": "false", "attach": "false"})
	use := []func() error{func() error { return v.stage(nil) }, func() error { return v.publish(v.target(), false) }}
	v.twice(use...)
	data := v.write()
	r.Expect(r.loops()).To(BeEmpty())
	v.down()
	v.twice(use...)
	r.Expect(v.read()).To(Equal(data))
	v.down()
	r.Expect(v.delete()).To(Succeed())
	r.Expect(r.store.IDs()).To(BeEmpty())
}

func TestStatsFollowUse(t *testing.T) {
	forKinds(t, []kind{plainXFS}, func(r *rig, k kind) {
		v := r.createKind(k, gib, nil).up()
		before, err := v.stats(v.target())
		r.Expect(before, err).To(HaveExactElements(
			And(HaveField("Unit", csi.VolumeUsage_BYTES), HaveField("Total", about(gib))), HaveField("Unit", csi.VolumeUsage_INODES)))
		r.Expect(writeSynced(v.dataFile(v.target()), make([]byte, 8*mib))).To(Succeed())
		r.Expect(v.stats(v.staging())).To(HaveExactElements(
			And(HaveField("Used", BeNumerically("~", before[0].Used+8*mib, mib)), HaveField("Available", BeNumerically("~", before[0].Available-8*mib, mib))),
			HaveField("Used", before[1].Used+1)))
		r.Expect(errorOf(v.stats(r.dir))).To(failWith(codes.NotFound, "not mounted"))
	})
}
