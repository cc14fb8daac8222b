// Package block holds the specs on raw block volumes.
package block

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var size = resource.MustParse("1Gi")

func blockClaim(ctx SpecContext, t *Target) *Claim {
	GinkgoHelper()
	return t.ClaimWith(ctx, t.Class(ctx, ClassOptions{}), t.Size(size), ClaimOptions{Block: true})
}

var _ = Spec("block/raw-device", "A Block claim appears at its devicePath, and its bytes outlast the pod",
	ChangedIn117.Needs(BlockVolumes).SeePull(74026), func(ctx SpecContext, t *Target) {
		By("writing all over a raw device")
		claim := blockClaim(ctx, t)
		pod := t.RunPod(ctx, claim)
		volume := claim.Volume(ctx)
		pod.ExpectDeviceOf(ctx, volume.Capacity, true)
		tree := pod.WriteTree(ctx)

		By("reading it in a new pod, after a detach")
		inside.Leave(ctx, t, pod, volume)
		t.RunPod(ctx, claim).ExpectTree(ctx, tree, "a raw device should keep its bytes")
		t.Observe("a raw device has the volume's size, and keeps its bytes for the next pod")
	})

const privilegedDevices = Issue(versions.PrivilegedDevices)

var _ = Spec("block/privileged-device", "A privileged container gets its volumeDevices",
	ChangedIn117.Needs(BlockVolumes, capability.MultiPod, ClusterWide).Meets(privilegedDevices), func(ctx SpecContext, t *Target) {
		By("writing to a raw device in an unprivileged pod")
		claim := blockClaim(ctx, t)
		plain := t.RunPod(ctx, claim)
		data := plain.WriteRandom(ctx)

		By("looking for it in a privileged one")
		pod := t.RunPodWith(ctx, PodOptions{Claim: claim, Node: plain.Node, Privileged: true})
		found := pod.HasDevice(ctx)
		if found {
			Expect(pod.Read(ctx)).To(Equal(data))
			t.Observe("a privileged container has its raw device")
		} else {
			t.Observe("a privileged container lacks its raw device")
		}
		t.Judge(privilegedDevices, !found)
	})

const blockStagedAgain = Issue(versions.BlockStagedAgain)

var _ = Spec("block/paths-per-pod", "A block volume is staged once, and published once for each pod",
	ChangedIn117.Needs(BlockVolumes, capability.MultiPod, capability.Calls, capability.Staging).Meets(blockStagedAgain).SeePull(74026), func(ctx SpecContext, t *Target) {
		By("sharing a raw device between two pods on one node")
		claim := blockClaim(ctx, t)
		first := t.RunPod(ctx, claim)
		volume, data := claim.Volume(ctx), first.WriteRandom(ctx)
		stages := inside.Calls(volume, "NodeStageVolume")
		forFirst := len(Now(ctx, stages))
		second := t.RunPodOn(ctx, first.Node, claim)
		stagedAgain := len(Now(ctx, stages)) > forFirst
		ownPath := func(pod *Pod) OmegaMatcher {
			return HaveField("TargetPath", HaveSuffix("/volumeDevices/publish/"+volume.Name+"/"+string(pod.UID)))
		}
		Expect(Now(ctx, stages)).To(HaveEach(HaveField("StagingPath", HaveSuffix("/volumeDevices/staging/"+volume.Name))))
		Expect(Now(ctx, inside.Calls(volume, "NodePublishVolume"))).To(And(
			ContainElements(ownPath(first), ownPath(second)), HaveEach(Or(ownPath(first), ownPath(second)))))

		By("removing one of them")
		var mounted []string
		if t.SeesNodes() {
			mounted = Now(ctx, inside.NodeOf(ctx, first).Mounts("/publish/"+volume.Name+"/"+string(second.UID)))
		}
		first.Delete(ctx)
		Await(ctx, inside.Calls(volume, "NodeUnpublishVolume")).Should(HaveEach(ownPath(first)))
		if t.Checks(capability.NodeAccess, inside.UnseenNodes) {
			published := inside.NodeOf(ctx, first).DeviceEntries("/publish/" + volume.Name)
			Await(ctx, published).Should(ConsistOf(HaveSuffix(string(second.UID))), "only the second pod's device should be left on the node")
			Expect(Now(ctx, inside.NodeOf(ctx, first).Mounts("/publish/"+volume.Name+"/"+string(second.UID)))).To(Equal(mounted), "the second pod's device should stay as it was")
		}
		Expect(second.Read(ctx)).To(Equal(data))
		Expect(Now(ctx, volume.Backend().Calls)).NotTo(HaveCall("NodeUnstageVolume"))
		if stagedAgain {
			t.Observe("the volume is staged again for each pod, at one path, and each pod's publish path goes with that pod alone")
		} else {
			t.Observe("there is one staging path for the volume and a publish path for each pod, which goes with that pod alone")
		}
		t.Judge(blockStagedAgain, stagedAgain)
	})

var _ = Spec("block/cleanup-after-kubelet-restart", "A block volume whose pod was deleted while the kubelet was down is unpublished and unstaged",
	ChangedIn117.Needs(BlockVolumes, capability.Calls, capability.Staging).Disruptive().SeePull(83451), func(ctx SpecContext, t *Target) {
		By("using a raw device")
		claim, node := blockClaim(ctx, t), inside.Worker(ctx)
		pod := t.RunPodOn(ctx, node.Name, claim)
		pod.WriteRandom(ctx)
		volume := claim.Volume(ctx)
		traces := []func(context.Context) ([]string, error){
			node.DeviceEntries(volume.Name), node.Mounts(volume.Name), node.Loops(string(pod.UID))}
		// Only of that driver is it known what its device is made of.
		if t.Offers(capability.ReferenceDriver) {
			traces = append(traces, node.Loops(inside.Handle(ctx, volume)))
		}
		for _, trace := range traces {
			Expect(Now(ctx, trace)).NotTo(BeEmpty(), "a device in use should have links, mounts and loop devices")
		}

		By("force-deleting the pod while the kubelet is down")
		node.WithoutKubelet(ctx, func() { pod.ForceDelete(ctx) })

		By("seeing the kubelet clean up")
		Await(ctx, inside.Calls(volume, "NodeUnpublishVolume")).ShouldNot(BeEmpty())
		Await(ctx, inside.Calls(volume, "NodeUnstageVolume")).ShouldNot(BeEmpty())
		for _, trace := range traces {
			Await(ctx, trace).Should(BeEmpty(), "no link, mount or loop device should remain")
		}
		t.Observe("after a restart, the kubelet unpublishes and unstages the deleted pod's device, and nothing remains")
	})

const blockVolumeGate = Feature(versions.BlockVolumeGate)

var _ = Spec("block/unbound-when-gate-off", "With BlockVolume off in the controller manager, a matching Block pair does not bind",
	ChangedIn117.InProfile("block-gate-off").Follows(blockVolumeGate).SeePull(84049), func(ctx SpecContext, t *Target) {
		pair := func(mode corev1.PersistentVolumeMode) (*Volume, *Claim) {
			volume := t.HandMadeVolume(ctx, func(volume *corev1.PersistentVolume) {
				volume.Spec.PersistentVolumeSource, volume.Spec.VolumeMode = inside.Unserved(), &mode
			})
			return volume, volume.Claim(ctx)
		}
		By("creating a Block pair, and then a Filesystem pair that binds")
		volume, claim := pair(corev1.PersistentVolumeBlock)
		_, control := pair(corev1.PersistentVolumeFilesystem)
		control.Volume(ctx)

		if !t.Has(blockVolumeGate) {
			Expect(claim.Volume(ctx).UID).To(Equal(volume.UID))
			t.Observe("BlockVolume cannot be switched off, and a Block pair binds")
			return
		}
		t.AwaitBinder(ctx)
		Expect(Now(ctx, claim.Get)).To(HavePhase(corev1.ClaimPending))
		Expect(Now(ctx, volume.Get)).To(HavePhase(corev1.VolumeAvailable))
		t.Observe("with BlockVolume off, a Block pair stays unbound")
	})
