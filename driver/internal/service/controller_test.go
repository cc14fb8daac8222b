//go:build linux

package service_test

import (
	"math"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc/codes"

	"github.com/claimcheck/claimcheck/driver/inspect"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

func TestCreateRefusesBadRequests(t *testing.T) {
	r := startRig(t)
	refusal := func(size int64, parameters pairs) error { return errorOf(r.tryCreate("v", size, parameters, nil)) }
	r.Expect(refusal(gib, pairs{"colour": "red"})).To(failWith(codes.InvalidArgument, "colour"))
	r.Expect(refusal(gib, pairs{"encrypted": "yes"})).To(failWith(codes.InvalidArgument, "yes"))
	r.Expect(refusal(gib, checked)).To(failWith(codes.PermissionDenied, "no secret"))
	r.Expect(refusal(-1, nil)).To(failWith(codes.InvalidArgument, "range"))
	r.Expect(refusal(math.MaxInt64, nil)).To(failWith(codes.OutOfRange, "largest"))
	r.Expect(r.store.IDs()).To(BeEmpty())

	r.Expect(refusal(gib, pairs{"csi.storage.k8s.io/pvc/name": "claim", "encrypted": "false"})).To(Succeed())
	r.Expect(refusal(gib, encrypted)).To(failWith(codes.AlreadyExists, "other parameters"))
}

func TestCreateFinishesAnInterruptedCreate(t *testing.T) {
	r := startRig(t)
	id := r.store.IDFor("v")
	r.Expect(r.store.Put(&store.Volume{ID: id, Name: "v", CapacityBytes: gib})).To(Succeed())
	r.Expect(errorOf(r.tryCreate("v", gib, nil, nil))).To(Succeed())
	r.Expect(r.store.ImageBytes(id)).To(BeEquivalentTo(gib))
}

func TestAttachmentGuardsTheVolume(t *testing.T) {
	r := startRig(t)
	v := r.create(gib, nil)
	r.Expect(v.attach()).To(Succeed())
	r.Expect(v.delete()).To(failWith(codes.FailedPrecondition, "still attached"))

	v.node = "b"
	r.Expect(v.attach()).To(failWith(codes.FailedPrecondition, "still attached to node a"))
	r.Expect(v.stage(nil)).To(failWith(codes.FailedPrecondition, "not attached"))
	r.Expect(v.detach()).To(Succeed())
	r.Expect(v.delete()).To(failWith(codes.FailedPrecondition, "still attached"))

	v.node = ""
	v.twice(v.detach, v.delete)
	r.Expect(r.store.IDs()).To(BeEmpty())
}

func TestExpandNeverShrinks(t *testing.T) {
	r := startRig(t)
	v := r.create(2*gib, nil)
	r.Expect(v.promise(gib)).To(Succeed())
	_, err := r.controller.ControllerExpandVolume(r.ctx, &csi.ControllerExpandVolumeRequest{VolumeId: v.id, CapacityRange: &csi.CapacityRange{LimitBytes: gib}})
	r.Expect(err).To(failWith(codes.OutOfRange, "shrink"))
	r.Expect(r.store.ImageBytes(v.storeID())).To(BeEquivalentTo(2 * gib))
}

func TestCallsAreRecordedWithoutSecrets(t *testing.T) {
	r := startRig(t)
	v := r.create(gib, checked)
	r.Expect(v.stage(wrongSecret)).NotTo(Succeed())
	r.Expect(v.expand(v.target(), gib, nil)).NotTo(Succeed())
	r.expectNoSecretsWritten()
	r.Expect(v.delete()).To(Succeed())

	r.Expect(r.store.Calls(v.id)).To(HaveExactElements(
		And(HaveField("Method", "CreateVolume"), HaveField("Code", "OK"), HaveField("Node", ""), HaveField("Secrets", pairs{
			"username": inspect.Digest(goodSecret["username"]), "password": inspect.Digest(goodSecret["password"]),
		})),
		And(HaveField("Method", "NodeStageVolume"), HaveField("Code", "FailedPrecondition"), HaveField("Node", "a"),
			HaveField("MountFlags", []string{"discard"}), HaveField("Message", ContainSubstring("not attached"))),
		And(HaveField("Method", "NodeExpandVolume"), HaveField("Secrets", BeEmpty())),
		HaveField("Method", "DeleteVolume"),
	))
}

func TestAClassCanSetASmallestSizeAndAStep(t *testing.T) {
	r, coarse := startRig(t), pairs{"minSize": "2Gi", "sizeStep": "3Gi"}
	r.Expect(errorOf(r.tryCreate("v", gib, coarse, nil))).To(failWith(codes.OutOfRange, "smallest"))
	v := r.create(2*gib, coarse)
	r.Expect(r.store.ImageBytes(v.storeID())).To(BeEquivalentTo(3 * gib))
	r.Expect(v.promise(4 * gib)).To(Succeed())
	r.Expect(r.store.ImageBytes(v.storeID())).To(BeEquivalentTo(6 * gib))
}
