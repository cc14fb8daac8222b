//go:build linux

package service_test

import (
	"os"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc/codes"
)

func TestAGroupIsTakenOnceAndGoesAsAWhole(t *testing.T) {
	r := startRig(t)
	first, second, other := r.create(gib, nil), r.create(gib, nil), r.create(gib, nil)
	take := func(ids ...string) (*csi.VolumeGroupSnapshot, error) {
		response, err := r.groups.CreateVolumeGroupSnapshot(r.ctx, &csi.CreateVolumeGroupSnapshotRequest{Name: "group", SourceVolumeIds: ids})
		return response.GetGroupSnapshot(), err
	}
	_, err := take(first.id, "ref-000000000000000000000000")
	r.Expect(err).To(failWith(codes.NotFound, "no such volume"))
	r.Expect(r.store.Snapshots()).To(BeEmpty())

	group, err := take(first.id, second.id)
	r.Expect(group.GetSnapshots(), err).To(ConsistOf(HaveField("SourceVolumeId", first.id), HaveField("SourceVolumeId", second.id)))
	again, err := take(second.id, first.id)
	r.Expect(again.String(), err).To(Equal(group.String()))
	_, err = take(first.id, other.id)
	r.Expect(err).To(failWith(codes.AlreadyExists, "other volumes"))

	_, err = r.controller.DeleteSnapshot(r.ctx, &csi.DeleteSnapshotRequest{SnapshotId: group.GetSnapshots()[0].GetSnapshotId()})
	r.Expect(err).To(failWith(codes.InvalidArgument, "goes only with"))
	for range 2 {
		r.Expect(r.groups.DeleteVolumeGroupSnapshot(r.ctx, &csi.DeleteVolumeGroupSnapshotRequest{GroupSnapshotId: group.GetGroupSnapshotId()})).Error().NotTo(HaveOccurred())
	}
	r.Expect(os.ReadDir(r.path("store/snapshots"))).To(BeEmpty())
}

func TestAModifiedStepRoundsTheNextGrowth(t *testing.T) {
	r := startRig(t)
	v := r.create(gib, nil)
	modify := func(parameters pairs) error {
		_, err := r.controller.ControllerModifyVolume(r.ctx, &csi.ControllerModifyVolumeRequest{VolumeId: v.id, MutableParameters: parameters})
		return err
	}
	r.Expect(modify(pairs{"encrypted": "true"})).To(failWith(codes.InvalidArgument, "unknown mutable parameter"))
	r.Expect(modify(pairs{"sizeStep": "4Gi"})).To(Succeed())
	r.Expect(r.controller.ControllerExpandVolume(r.ctx, &csi.ControllerExpandVolumeRequest{VolumeId: v.id, CapacityRange: &csi.CapacityRange{RequiredBytes: 2 * gib}})).
		To(HaveField("CapacityBytes", BeEquivalentTo(4*gib)))
}

func TestAnInlineVolumeLastsFromPublishToUnpublish(t *testing.T) {
	needLoopDevices(t)
	r := startRig(t)
	target := r.path("inline")
	publish := &csi.NodePublishVolumeRequest{VolumeId: "csi-0123", TargetPath: target, VolumeContext: pairs{"csi.storage.k8s.io/ephemeral": "true"},
		VolumeCapability: &csi.VolumeCapability{AccessType: &csi.VolumeCapability_Mount{Mount: &csi.VolumeCapability_MountVolume{}},
			AccessMode: &csi.VolumeCapability_AccessMode{Mode: csi.VolumeCapability_AccessMode_SINGLE_NODE_WRITER}}}
	r.Expect(r.nodes["a"].NodePublishVolume(r.ctx, publish)).Error().NotTo(HaveOccurred())
	r.Expect(os.WriteFile(target+"/file", nil, 0o600)).To(Succeed())
	r.Expect(r.nodes["a"].NodePublishVolume(r.ctx, publish)).Error().NotTo(HaveOccurred())
	r.Expect(os.ReadDir(r.store.ImagePath(r.store.IDFor("csi-0123")))).To(HaveLen(1))
	for range 2 {
		r.Expect(r.nodes["a"].NodeUnpublishVolume(r.ctx, &csi.NodeUnpublishVolumeRequest{VolumeId: "csi-0123", TargetPath: target})).Error().NotTo(HaveOccurred())
	}
	r.Expect(target).NotTo(BeAnExistingFile())
	r.Expect(r.store.IDs()).To(BeEmpty())
}
