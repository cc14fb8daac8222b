//go:build linux

package service_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/names"
)

func inZones(zones ...string) (topologies []*csi.Topology) {
	for _, zone := range zones {
		topologies = append(topologies, &csi.Topology{Segments: pairs{names.TopologyKey: zone}})
	}
	return topologies
}

func TestZones(t *testing.T) {
	r := newRig(t)
	r.zones = pairs{"a": "east", "b": "west"}
	r.start()
	inZone := func(zone string) OmegaMatcher { return HaveField("Segments", pairs{names.TopologyKey: zone}) }
	r.Expect(r.nodes["b"].NodeGetInfo(r.ctx, &csi.NodeGetInfoRequest{})).To(HaveField("AccessibleTopology", inZone("west")))
	create := func(name, zonal string, requisite, preferred []*csi.Topology) ([]*csi.Topology, error) {
		response, err := r.controller.CreateVolume(r.ctx, &csi.CreateVolumeRequest{
			Name: name, Parameters: pairs{"zonal": zonal}, VolumeCapabilities: []*csi.VolumeCapability{capability("")},
			AccessibilityRequirements: &csi.TopologyRequirement{Requisite: requisite, Preferred: preferred},
		})
		return response.GetVolume().GetAccessibleTopology(), err
	}
	r.Expect(create("anywhere", "false", inZones("east"), nil)).To(BeEmpty())
	r.Expect(create("preferred", "true", inZones("east", "west"), inZones("west", "east"))).To(ConsistOf(inZone("west")))
	r.Expect(create("preferred", "true", inZones("east", "west"), inZones("east"))).To(ConsistOf(inZone("west")))
	r.Expect(errorOf(create("preferred", "true", inZones("east"), nil))).To(failWith(codes.AlreadyExists, "zone"))
	r.Expect(create("requisite", "true", inZones("west", "east"), nil)).To(ConsistOf(inZone("west")))
	r.Expect(errorOf(create("nowhere", "true", inZones("north"), nil))).To(failWith(codes.ResourceExhausted, "north"))

	on := func(name, node string) *volume {
		return &volume{r: r, id: r.store.IDFor(name).String(), node: node, capability: capability("")}
	}
	r.Expect(on("preferred", "a").attach()).To(failWith(codes.FailedPrecondition, `is in zone "west"`))
	r.Expect(on("preferred", "b").attach()).To(Succeed())
	r.Expect(on("anywhere", "b").attach()).To(Succeed())
}

func TestZonalNeedsZones(t *testing.T) {
	r := startRig(t)
	r.Expect(errorOf(r.tryCreate("v", gib, pairs{"zonal": "true"}, nil))).To(failWith(codes.InvalidArgument, "without zones"))
}

func TestVolumeLimit(t *testing.T) {
	r := newRig(t)
	r.limit = 3
	r.start()
	r.Expect(r.nodes["a"].NodeGetInfo(r.ctx, &csi.NodeGetInfoRequest{})).To(HaveField("MaxVolumesPerNode", int64(3)))
	volumes, outcomes := make([]*volume, 10), make([]codes.Code, 10)
	for i := range volumes {
		volumes[i] = r.create(gib, nil)
	}
	var group sync.WaitGroup
	for i, v := range volumes {
		group.Go(func() { outcomes[i] = status.Code(v.attach()) })
	}
	group.Wait()
	r.Expect(r.store.Attachments("a")).To(Equal(3))
	r.Expect(outcomes).To(HaveEach(BeElementOf(codes.OK, codes.ResourceExhausted)))

	attached, refused := volumes[slices.Index(outcomes, codes.OK)], volumes[slices.Index(outcomes, codes.ResourceExhausted)]
	r.Expect(attached.attach()).To(Succeed())
	elsewhere := r.create(gib, nil)
	elsewhere.node = "b"
	r.Expect(elsewhere.attach()).To(Succeed())
	r.Expect(attached.detach()).To(Succeed())
	r.Expect(refused.attach()).To(Succeed())
}
