package daemon

import (
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/driver/internal/names"
)

func TestEachNameHasItsOwnForms(t *testing.T) {
	for _, form := range []struct {
		driver, key, nodeID, handle string
		limit                       int64
	}{
		{names.Driver, names.TopologyKey, "worker", `^ref-[0-9a-f]+$`, 1},
		{names.DriverGCE, "topology.gke.io/zone", "projects/claimcheck/zones/a/instances/worker", `^projects/claimcheck/zones/a/disks/ref-[0-9a-f]+$`, 0},
		{names.DriverEBS, "topology.ebs.csi.aws.com/zone", "worker", `^vol-[0-9a-f]+$`, 0},
	} {
		t.Run(form.driver, func(t *testing.T) {
			r := newRig(t)
			node := csi.NewNodeClient(r.connections[form.driver])
			r.Expect(csi.NewIdentityClient(r.connections[form.driver]).GetPluginInfo(r.ctx, &csi.GetPluginInfoRequest{})).To(HaveField("Name", form.driver))
			r.Expect(node.NodeGetInfo(r.ctx, &csi.NodeGetInfoRequest{})).To(And(HaveField("NodeId", form.nodeID),
				HaveField("MaxVolumesPerNode", form.limit), HaveField("AccessibleTopology.Segments", map[string]string{form.key: "a"})))

			a, b := &csi.Topology{Segments: map[string]string{form.key: "a"}}, &csi.Topology{Segments: map[string]string{form.key: "b"}}
			zonal := r.create(form.driver, &csi.CreateVolumeRequest{
				Name: "zonal", Parameters: map[string]string{names.ParameterZonal: "true"},
				AccessibilityRequirements: &csi.TopologyRequirement{Requisite: []*csi.Topology{b, a}, Preferred: []*csi.Topology{a, b}},
			})
			handle := zonal.GetVolumeId()
			r.Expect(handle).To(MatchRegexp(form.handle))
			r.Expect(zonal.GetAccessibleTopology()).To(ConsistOf(HaveField("Segments", a.GetSegments())))

			attach := func(handle string) error {
				_, err := r.controller(form.driver).ControllerPublishVolume(r.ctx, &csi.ControllerPublishVolumeRequest{
					VolumeId: handle, NodeId: form.nodeID, VolumeCapability: writer, VolumeContext: map[string]string{"partition": "0"},
				})
				return err
			}
			r.Expect(attach(handle)).To(Succeed())
			second := attach(r.create(form.driver, &csi.CreateVolumeRequest{Name: "second"}).GetVolumeId())
			r.Expect(second != nil).To(Equal(form.limit == 1), "only the reference name has a limit: %v", second)
			r.Expect(r.inspect.Volume(r.ctx, handle)).To(And(HaveField("ID", HavePrefix("ref-")), HaveField("AttachedTo", ConsistOf("worker"))))

			r.Expect(node.NodePublishVolume(r.ctx, &csi.NodePublishVolumeRequest{
				VolumeId: handle, StagingTargetPath: "/staging", TargetPath: "/target", VolumeCapability: writer, Readonly: true,
			})).Error().To(MatchError(ContainSubstring("not staged")))
			r.Expect(node.NodeExpandVolume(r.ctx, &csi.NodeExpandVolumeRequest{VolumeId: handle, VolumePath: "/target"})).Error().To(MatchError(ContainSubstring("not mounted")))
			r.Expect(node.NodeGetVolumeStats(r.ctx, &csi.NodeGetVolumeStatsRequest{VolumeId: handle, VolumePath: "/target"})).Error().To(HaveOccurred())
			r.Expect(r.controller(form.driver).ControllerUnpublishVolume(r.ctx, &csi.ControllerUnpublishVolumeRequest{VolumeId: handle, NodeId: form.nodeID})).NotTo(BeNil())
			r.Expect(r.controller(form.driver).DeleteVolume(r.ctx, &csi.DeleteVolumeRequest{VolumeId: handle})).NotTo(BeNil())
			r.Expect(r.inspect.Volume(r.ctx, handle)).To(BeNil())

			r.Expect(r.inspect.Calls(r.ctx, handle)).To(And(
				HaveEach(And(HaveField("Driver", form.driver), HaveField("VolumeID", HavePrefix("ref-")), HaveField("Took", BeNumerically(">", 0)))),
				HaveExactElements(
					And(HaveField("Requisite", []string{"b", "a"}), HaveField("Preferred", []string{"a", "b"}), HaveField("AccessType", "mount")),
					And(HaveField("Node", "worker"), HaveField("AccessMode", "SINGLE_NODE_WRITER"), HaveField("ReadOnly", false)),
					And(HaveField("StagingPath", "/staging"), HaveField("TargetPath", "/target"), HaveField("ReadOnly", true)),
					And(HaveField("Method", "NodeExpandVolume"), HaveField("TargetPath", "/target"), HaveField("AccessType", "")),
					HaveField("Method", "ControllerUnpublishVolume"),
					HaveField("Method", "DeleteVolume"),
				)))
		})
	}
}
