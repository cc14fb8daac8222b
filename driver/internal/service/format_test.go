//go:build linux

package service_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"
	"google.golang.org/grpc/codes"

	"github.com/claimcheck/claimcheck/driver/internal/tool"
)

func startOnSample(t *testing.T, archive string) *rig {
	t.Helper()
	needLoopDevices(t)
	needPrograms(t, "tar")
	r := newRig(t)
	r.Expect(tool.Run(r.ctx, "tar", "-xzf", archive, "-C", r.path("store"))).To(Succeed())
	r.start().startHelper()
	return r
}

// The sample was written by the driver of format 1, and its unused LUKS key slots were then zeroed
// to keep it small. Each volume that was used holds its own name.
func TestStoreOfFormat1OpensWhole(t *testing.T) {
	r := startOnSample(t, "testdata/store-format-1.tar.gz")
	r.Expect(r.store.IDs()).To(HaveLen(5))
	secret := pairs{"username": "sample", "password": "sample"}
	find := func(name string, parameters pairs) *volume {
		v, err := r.tryCreate(name, 64*mib, parameters, secret)
		r.Expect(err).NotTo(HaveOccurred())
		r.Expect(r.store.Calls(v.id)).To(HaveEach(HaveField("Code", "OK")))
		return v
	}

	plain := find("plain", nil)
	r.Expect(plain.delete()).To(failWith(codes.FailedPrecondition, "still attached to node a"))
	r.Expect(errorOf(r.tryCreate("checked", 64*mib, checked, wrongSecret))).To(failWith(codes.PermissionDenied, "wrong credentials"))
	find("checked", checked)
	stepped := find("stepped", pairs{"sizeStep": "128Mi"})
	r.Expect(stepped.promise(129 * mib)).To(Succeed())
	r.Expect(r.store.ImageBytes(stepped.storeID())).To(BeEquivalentTo(256 * mib))

	for _, used := range []struct {
		data string
		*volume
	}{
		{"plain", plain}, {"plain", r.createKind(plainXFS, gib, plain.snapshot())},
		{"encrypted", find("encrypted", encrypted)}, {"folder", find("folder", pairs{"quota": "false", "attach": "false"})},
	} {
		used.twice(used.attach, func() error { return used.stage(secret) })
		r.Expect(os.ReadFile(used.dataFile(used.staging()))).To(BeEquivalentTo(used.data))
		used.down()
	}
	r.Expect(r.store.IDs()).To(HaveLen(6))
}

// The sample was written by the driver of 086427c, and its unused LUKS key slots were then zeroed.
func TestStoreOfFormat2OpensWhole(t *testing.T) {
	const written = "written by format two: abc"
	r := startOnSample(t, "testdata/store-format-2.tar.gz")
	r.Expect(r.store.IDs()).To(HaveLen(5))

	usual, ext4 := goodSecret, kind{name: "ext4", filesystem: "ext4"}
	goodSecret = pairs{"username": "sample", "password": "sample"}
	defer func() { goodSecret = usual }()
	for _, k := range []kind{ext4, plainBlock, encryptedBlock, {name: "folder", parameters: pairs{"quota": "false", "attach": "false"}}, {name: "checked", parameters: checked, block: true}} {
		v, err := r.tryKind(k, k.name, 64*mib, nil)
		r.Expect(err).NotTo(HaveOccurred())
		r.Expect(r.store.Calls(v.id)).To(ContainElement(HaveField("Method", "NodeUnstageVolume")), k.name)
		if k.name == ext4.name {
			r.Expect(v.delete()).To(failWith(codes.FailedPrecondition, "still attached to node a"))
		}
		r.Expect(v.up().read()).To(BeEquivalentTo(written), k.name)
		v.down()
	}
	restored := r.createKind(ext4, 64*mib, fromSnapshot("snap-819fe06e850d83537831691a"))
	r.Expect(restored.up().read()).To(BeEquivalentTo(written))
	restored.down()
	r.Expect(r.store.IDs()).To(HaveLen(6))
}
