//go:build linux

package service_test

import (
	"slices"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"
)

func TestReadersShareAVolume(t *testing.T) {
	forKinds(t, append(slices.Clip(everyKind), kind{name: "folder", parameters: pairs{"quota": "false"}}), func(r *rig, k kind) {
		writer := r.createKind(k, gib, nil).up()
		data := writer.write()
		a, b := writer.reader("a"), writer.reader("b")
		r.Expect(b.attach()).To(failWith(codes.FailedPrecondition, "still attached"))
		writer.down()

		for _, reader := range []*volume{a.up(), b.up()} {
			r.Expect(reader.read()).To(Equal(data))
			r.Expect(writeSynced(reader.dataFile(reader.target()), data)).To(Or(MatchError(unix.EROFS), MatchError(unix.EPERM)))
		}
		r.Expect(writer.attach()).To(failWith(codes.AlreadyExists, "readonly=true"))
		a.down()
		r.Expect(writer.attach()).To(failWith(codes.FailedPrecondition, "still attached to node b"))
		r.Expect(b.read()).To(Equal(data))
		b.down()
		writer.up().write()
		writer.remove()
		r.expectNothingLeft()
	})
}

func TestReadersCanBeTheFirstUsers(t *testing.T) {
	forKinds(t, everyKind, func(r *rig, k kind) {
		blank := r.createKind(k, gib, nil)
		blank.reader("a").up()
		blank.reader("b").up()

		source := r.createKind(k, gib, nil).up()
		data := source.write()
		clone := r.createKind(k, 2*gib, source.asSource())
		for _, node := range []string{"a", "b"} {
			reader := clone.reader(node).up()
			r.Expect(reader.read()).To(Equal(data))
			r.Expect(reader.size()).To(BeNumerically(">", 3*gib/2))
		}
	})
}

func TestReadOnlyAttachmentStagesReadOnly(t *testing.T) {
	forKinds(t, []kind{plainXFS}, func(r *rig, k kind) {
		v := r.createKind(k, gib, nil)
		request := &csi.ControllerPublishVolumeRequest{VolumeId: v.id, NodeId: "a", VolumeCapability: v.capability, Readonly: true}
		r.Expect(r.controller.ControllerPublishVolume(r.ctx, request)).NotTo(BeNil())
		r.Expect(v.reader("b").attach()).To(failWith(codes.FailedPrecondition, "still attached"))
		r.Expect(v.stage(nil)).To(Succeed())
		r.Expect(writeSynced(v.dataFile(v.staging()), nil)).To(MatchError(unix.EROFS))
	})
}

func TestOnlyAFolderHasWritersOnTwoNodes(t *testing.T) {
	needLoopDevices(t)
	r := startRig(t)
	onNode := func(v *volume, node string) *volume {
		shared := v.reader(node)
		shared.capability.AccessMode.Mode = csi.VolumeCapability_AccessMode_MULTI_NODE_MULTI_WRITER
		return shared
	}
	r.Expect(onNode(r.create(gib, nil), "a").attach()).To(failWith(codes.InvalidArgument, "only for a volume with no quota"))
	folder := r.create(gib, pairs{"quota": "false"})
	first, second := onNode(folder, "a").up(), onNode(folder, "b").up()
	data := first.write()
	first.down()
	r.Expect(second.read()).To(Equal(data))
	second.down()
}
