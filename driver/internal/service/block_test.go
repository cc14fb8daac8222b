//go:build linux

package service_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"

	"github.com/claimcheck/claimcheck/driver/internal/device"
	"github.com/claimcheck/claimcheck/driver/internal/filesystem"
	"github.com/claimcheck/claimcheck/driver/internal/loop"
)

// stackLikeTheKubelet puts a loop device on a published one, which stays until it is detached.
func (r *rig) stackLikeTheKubelet(target string) device.Block {
	held, err := loop.Attach(r.ctx, target, "kubelet", loop.Mode{ReadOnly: true, Lasting: true})
	r.Expect(err).NotTo(HaveOccurred())
	held.Close()
	return held.Block
}

func TestBlockVolumeGrowsAndMoves(t *testing.T) {
	forKinds(t, []kind{plainBlock, encryptedBlock, {name: "backendCheck", parameters: checked, block: true}}, func(r *rig, k kind) {
		v := r.createKind(k, gib, nil).up()
		data := v.write()
		r.Expect(v.size()).To(BeEquivalentTo(gib))
		kubelets := r.stackLikeTheKubelet(v.target())

		r.serve("a")
		for i, path := range []string{v.target(), v.staging(), r.path("a pod that has gone")} {
			size := int64(2+i) * gib
			r.Expect(v.promise(size)).To(Succeed())
			if k.parameters != nil {
				r.Expect(v.expand(path, size, wrongSecret)).To(failWith(codes.PermissionDenied, "wrong credentials"))
			}
			r.Expect(v.size()).To(Equal(size - gib))
			v.twice(func() error { return v.expand(path, size, goodSecret) })
			r.Expect(v.size()).To(Equal(size))
			r.Expect(v.stats(v.target())).To(ConsistOf(HaveField("Total", size)))
		}
		r.Expect(v.unstage()).To(failWith(codes.FailedPrecondition, "still published"))
		r.Expect(loop.Detach(kubelets)).To(Succeed())
		v.down()
		r.Expect(os.ReadDir(v.staging())).To(BeEmpty())
		r.Expect(v.target()).NotTo(BeAnExistingFile())
		r.Expect(r.store.ImageContains(r.ctx, v.storeID(), data)).To(Equal(k.name != encryptedBlock.name))

		v.node = "b"
		r.Expect(v.up().read()).To(Equal(data))
		v.remove()
		r.expectNoSecretsWritten()
		r.expectNothingLeft()
	})
}

func TestReadOnlyBlockPublishRefusesWrites(t *testing.T) {
	forKinds(t, []kind{plainBlock, encryptedBlock}, func(r *rig, k kind) {
		v, view := r.createKind(k, gib, nil).up(), r.path("view")
		data := v.write()
		v.twice(func() error { return v.publish(view, true) })
		r.Expect(v.publish(view, false)).To(failWith(codes.AlreadyExists, "readonly=true"))
		r.Expect(writeSynced(view, []byte("other"))).To(MatchError(unix.EPERM))
		r.Expect(readData(view)).To(Equal(data))

		r.Expect(v.promise(2 * gib)).To(Succeed())
		r.Expect(v.expand(view, 2*gib, goodSecret)).To(Succeed())
		r.Expect(r.deviceBytes(view)).To(BeEquivalentTo(2 * gib))
		r.Expect(r.loops()).To(HaveLen(2))
		v.twice(func() error { return v.unpublish(view) })
		r.Eventually(r.loops).Should(HaveLen(1))
		v.write()
		v.remove()
		r.expectNothingLeft()
	})
}

func TestBlockVolumeComesBackAfterTheNodeRestarted(t *testing.T) {
	forKinds(t, []kind{plainBlock}, func(r *rig, k kind) {
		v := r.createKind(k, gib, nil).up()
		data := v.write()
		r.stackLikeTheKubelet(v.target())
		// The mounts go with the node. The loop devices are the host's, and stay.
		for _, path := range r.mounts() {
			r.Expect(filesystem.Abandon(path)).To(Succeed())
		}
		r.Expect(v.up().read()).To(Equal(data))
		v.remove()
		r.expectNothingLeft()
	})
}

func TestBlockDataIsNeverFormatted(t *testing.T) {
	forKinds(t, []kind{plainBlock}, func(r *rig, k kind) {
		v := r.createKind(k, gib, nil).up()
		data := v.write()
		v.down()
		v.capability = capability("")
		r.Expect(v.attach()).To(Succeed())
		r.Expect(v.stage(nil)).To(failWith(codes.FailedPrecondition, "would destroy"))

		v.capability = blockCapability()
		r.Expect(v.up().read()).To(Equal(data))
		r.Expect(filesystem.Format(r.ctx, v.target(), "ext4")).To(Succeed())
		v.down()
		v.capability = capability("")
		r.Expect(filepath.Join(v.up().target(), "lost+found")).To(BeADirectory())
	})
}

func TestBlockVolumeDeletedInUseCanBeTakenDown(t *testing.T) {
	forKinds(t, []kind{plainBlock, encryptedBlock}, func(r *rig, k kind) {
		v := r.createKind(k, gib, nil).up()
		r.Expect(v.publish(r.path("view"), true)).To(Succeed())
		v.twice(v.detach, v.delete, func() error { return v.unpublish(r.path("view")) })
		v.down()
		r.Eventually(r.loops).Should(BeEmpty())
		r.expectNothingLeft()
	})
}
