//go:build linux

package service_test

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/driver/internal/filesystem"
	"github.com/claimcheck/claimcheck/driver/internal/loop"
	"github.com/claimcheck/claimcheck/driver/internal/release"
)

func TestRelease(t *testing.T) {
	needLoopDevices(t)
	for helper, signal := range map[string]syscall.Signal{"running": 0, "stuck": syscall.SIGSTOP, "dead": syscall.SIGKILL} {
		t.Run("the helper is "+helper, func(t *testing.T) {
			r, neighbour := startRig(t), startRig(t)
			r.startHelper()
			bystander := neighbour.create(gib, nil).up()
			data := bystander.write()
			plain := r.create(gib, nil).up()
			plain.write()
			r.create(gib, encrypted).up().write()
			for _, k := range []kind{plainBlock, encryptedBlock} {
				v := r.createKind(k, gib, nil).up()
				r.Expect(v.publish(v.target()+"-view", true)).To(Succeed())
				r.stackLikeTheKubelet(v.target())
				r.stackLikeTheKubelet(v.target() + "-view")
			}
			r.create(gib, pairs{"quota": "false"}).up()
			pod, err := os.Open(plain.target())
			r.Expect(err).NotTo(HaveOccurred())
			t.Cleanup(func() { _ = pod.Close() })
			devices := r.loops()
			r.Expect(devices).To(HaveLen(2 + 2*4))
			r.Expect(r.helper.Process.Signal(signal)).To(Succeed())

			ctx, cancel := context.WithTimeout(r.ctx, 10*time.Second)
			defer cancel()
			r.Expect(release.Run(ctx, r.path("store"))).To(Succeed())
			r.Expect(r.mounts()).To(BeEmpty())
			r.Expect(pod.Close()).To(Succeed())
			r.Eventually(r.loops).Should(BeEmpty())
			for _, name := range devices {
				// A detached export has no name for loops to find.
				r.Eventually(backingFile).WithArguments(name).ShouldNot(Equal("/"))
			}
			r.Expect(release.Run(ctx, r.path("store"))).To(Succeed())
			r.Expect(bystander.read()).To(Equal(data))
			r.Expect(neighbour.mounts()).To(HaveLen(2))
		})
	}
}

func TestTagFindsADeviceWhoseFileHasNoName(t *testing.T) {
	needLoopDevices(t)
	r := startRig(t)
	v := r.create(gib, nil)
	// Like an export, once the container that opened it has gone.
	file := r.path("file")
	r.Expect(os.WriteFile(file, nil, 0o600)).To(Succeed())
	r.Expect(syscall.Mount(r.store.ImagePath(v.storeID()), file, "", syscall.MS_BIND, "")).To(Succeed())
	held, err := loop.Attach(r.ctx, file, r.store.Tag(v.storeID()), loop.Mode{})
	r.Expect(err).NotTo(HaveOccurred())
	defer held.Close()
	r.Expect(filesystem.Abandon(file)).To(Succeed())
	r.Expect(backingFile(filepath.Base(held.Path))).To(Equal("/"))

	r.Expect(loop.Tagged("claimcheck-another-")).To(BeEmpty())
	found, err := loop.Tagged(r.store.TagPrefix())
	r.Expect(found, err).To(ConsistOf(HaveField("Block", held.Block)))
	r.Expect(found[0].Detach()).To(Succeed())
}

func TestReleaseOfAStoreThatWasNeverUsed(t *testing.T) {
	dir := t.TempDir()
	g := NewWithT(t)
	g.Expect(release.Run(t.Context(), dir)).To(Succeed())
	g.Expect(os.ReadDir(dir)).To(BeEmpty())
}
