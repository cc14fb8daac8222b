// Package topology holds the specs on where a volume is made.
package topology

import (
	"maps"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/claimcheck/claimcheck/driver"
	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var size = resource.MustParse("1Gi")

// zonalClass confines each volume to one place, and to the given one if there is one.
func zonalClass(ctx SpecContext, t *Target, mode storagev1.VolumeBindingMode, only target.Place) string {
	GinkgoHelper()
	return t.Class(ctx, ClassOptions{Change: func(class *storagev1.StorageClass) {
		class.VolumeBindingMode, class.AllowedTopologies = &mode, nil
		if class.Provisioner == driver.Name {
			class.Parameters[driver.ParameterZonal] = "true"
		}
		if only != nil {
			class.AllowedTopologies = []corev1.TopologySelectorTerm{only.Term()}
		}
	}})
}

// expectReaches returns the volume's node affinity, once that has shown it to be accessible from the place.
func expectReaches(ctx SpecContext, t *Target, volume *Volume, place target.Place) *corev1.VolumeNodeAffinity {
	GinkgoHelper()
	affinity := Now(ctx, volume.Get).Spec.NodeAffinity
	// By CSI, a volume with no topology can be used anywhere.
	if affinity == nil && !t.Offers(capability.ReferenceDriver) {
		t.Unsupported("needs volumes that are in one place, and this driver's have no node affinity")
	}
	Expect(place.Suits(affinity)).To(BeTrue(), "the volume should be in %v, and its node affinity is %v", place, affinity)
	return affinity
}

// expectIn holds the volume's node affinity, and the driver's own record, against the place that was asked for.
func expectIn(ctx SpecContext, t *Target, claim *Claim, place, other target.Place) {
	GinkgoHelper()
	volume := claim.Volume(ctx)
	if affinity := expectReaches(ctx, t, volume, place); other.Suits(affinity) {
		expectUsableIn(ctx, t, claim, place, other)
		Expect(t.Offers(capability.ReferenceDriver)).To(BeFalse(), "the volume should be in %v alone, and its node affinity is %v", place, affinity)
		t.Unsupported("needs volumes that are in one place, and this driver's can be used in every one")
	}
	if t.Checks(capability.ReferenceDriver, "the backend cannot be seen, so the volume's place is the one that the driver reports") {
		zone := place[driver.TopologyKey]
		Expect(Now(ctx, inside.Calls(volume, "CreateVolume"))).To(HaveEach(HaveField("Preferred", WithTransform(first, Equal(zone)))))
		Expect(Now(ctx, volume.Backend().Get).Zone).To(Equal(zone), "the backend's zone")
	}
}

// expectUsableIn holds a driver to its word. CSI lets a volume be in more places than were asked for, but it has to be there.
func expectUsableIn(ctx SpecContext, t *Target, claim *Claim, places ...target.Place) {
	GinkgoHelper()
	By("using the volume in each place in which the driver says that it is")
	cluster := inside.Cluster(ctx)
	nodes := cluster.NodesApart()
	var tree *Tree
	for _, place := range places {
		node := nodes[slices.IndexFunc(nodes, func(node string) bool { return maps.Equal(cluster.Places[node], place) })]
		pod := t.RunPodOn(ctx, node, claim)
		if tree == nil {
			tree = new(pod.WriteTree(ctx))
		}
		pod.ExpectTree(ctx, *tree, "the volume should be in each place that its node affinity names")
		pod.Delete(ctx)
	}
}

func first(zones []string) string { return append(zones, "")[0] }

// inBothPlaces keeps a driver that always picks the same zone from passing by luck.
func inBothPlaces(ctx SpecContext, check func(node string, place, other target.Place)) {
	GinkgoHelper()
	cluster := inside.Cluster(ctx)
	nodes := cluster.NodesApart()
	for i, node := range nodes {
		check(node, cluster.Places[node], cluster.Places[nodes[1-i]])
	}
}

var _ = Spec("topology/immediate", "allowedTopologies decides where a volume is made, and its pod follows it",
	ChangedIn117.Needs(capability.Topology).SeePull(83474).
		RestsOn("CSI promises that a new volume is accessible from one of the requisite topologies."),
	func(ctx SpecContext, t *Target) {
		inBothPlaces(ctx, func(_ string, place, other target.Place) {
			By("provisioning from a class that allows one of the places in CSINode's keys")
			claim := t.Claim(ctx, zonalClass(ctx, t, storagev1.VolumeBindingImmediate, place), t.Size(size))
			volume := claim.Volume(ctx)
			expectIn(ctx, t, claim, place, other)
			if t.Offers(capability.ReferenceDriver) {
				Expect(Now(ctx, inside.Calls(volume, "CreateVolume"))).To(HaveEach(HaveField("Requisite", ConsistOf(place[driver.TopologyKey]))))
			}

			By("running a pod that may go anywhere")
			pod := t.RunPod(ctx, claim)
			Expect(inside.Cluster(ctx).Places[pod.Node].Suits(Now(ctx, volume.Get).Spec.NodeAffinity)).To(BeTrue(), "the pod should run where its volume is")
			data := pod.WriteRandom(ctx)
			Expect(pod.Read(ctx)).To(Equal(data))
		})
		t.Observe("the volume is made in the allowed zone, gets node affinity, and draws its pod there")
	})

var _ = Spec("topology/wait-for-consumer", "A claim waits for a pod, and its volume is made in that pod's zone",
	ChangedIn117.Needs(capability.Topology).SeePull(83474).
		RestsOn("Kubernetes promises that a claim which waits for its pod gets a volume that is accessible from the pod's node."),
	func(ctx SpecContext, t *Target) {
		class := zonalClass(ctx, t, storagev1.VolumeBindingWaitForFirstConsumer, nil)
		inBothPlaces(ctx, func(node string, place, other target.Place) {
			By("seeing a claim wait")
			claim := t.Claim(ctx, class, t.Size(size))
			Await(ctx, claim.Events).Should(HaveEvent("WaitForFirstConsumer"))
			Expect(Now(ctx, claim.Get)).To(HavePhase(corev1.ClaimPending))

			By("giving it a pod in one place")
			pod := t.StartPod(ctx, PodOptions{Claim: claim, Node: node})
			expectReaches(ctx, t, claim.Volume(ctx), place)
			data := pod.AwaitRunning(ctx).WriteRandom(ctx)
			Expect(pod.Read(ctx)).To(Equal(data))
			pod.Delete(ctx)
			expectIn(ctx, t, claim, place, other)
		})
		t.Observe("the claim waits for its pod, and the volume is made in the pod's zone")
	})
