//go:build linux

package service_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"
	"google.golang.org/grpc/codes"

	"github.com/claimcheck/claimcheck/driver/internal/tool"
)

// The sample was written by the driver of format 1, and its unused LUKS key slots were then zeroed
// to keep it small. Each volume that was used holds its own name.
func TestStoreOfFormat1OpensWhole(t *testing.T) {
	needLoopDevices(t)
	needPrograms(t, "tar")
	r := newRig(t)
	r.Expect(tool.Run(r.ctx, "tar", "-xzf", "testdata/store-format-1.tar.gz", "-C", r.path("store"))).To(Succeed())
	r.start().startHelper()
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
