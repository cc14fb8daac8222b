// Package driver holds the specs on what every CSI driver has to get right.
package driver

import (
	"path"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/claimcheck/claimcheck/driver/inspect"
	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/tap"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var size = resource.MustParse("1Gi")

var _ = Spec("driver/data-survives-restage", "Data survives a full unstage and a move to another node",
	InTheField.Needs(capability.MovableVolumes).BestInProfile(inside.OneZone).Slow().
		RestsOn("Kubernetes promises that a persistent volume keeps its data from one pod to the next, on any node that it is accessible from."),
	func(ctx SpecContext, t *Target) {
		nodes := inside.Cluster(ctx).NodesSharingVolumes()
		reference := t.Offers(capability.ReferenceDriver)
		claim := t.Claim(ctx, inside.ClassForPinnedPods(ctx, t, func(class *storagev1.StorageClass) {
			// The other specs have its default filesystem.
			if reference {
				class.Parameters[kube.FilesystemParameter] = "ext4"
			}
		}), t.Size(size))

		By("writing on one node")
		pod := t.RunPodOn(ctx, nodes[0], claim)
		Expect(pod.Shell(ctx, `ls | { grep -vx lost+found || true; }`)).To(BeEmpty(), "a new volume should be empty")
		if reference {
			Expect(pod.Mount(ctx).Filesystem).To(Equal("ext4"), "the volume should have the class's filesystem")
		}
		volume, tree := claim.Volume(ctx), pod.WriteTree(ctx)
		// What is not synced has to be flushed by the unmount.
		unsynced := pod.Shell(ctx, `head -c 65536 /dev/urandom | tee unsynced | sha256sum`)
		inside.Leave(ctx, t, pod, volume)

		By("reading and writing on another")
		pod = t.RunPodOn(ctx, nodes[1], claim)
		pod.ExpectTree(ctx, tree, "the volume should keep its data")
		Expect(unsynced).To(HavePrefix(string(pod.ReadFrom(ctx, "unsynced"))))
		tree = pod.WriteTree(ctx)
		inside.Leave(ctx, t, pod, volume)

		By("reading on the first again, which must not serve what it saw before")
		t.RunPodOn(ctx, nodes[0], claim).ExpectTree(ctx, tree, "the first node should get what the second wrote")
		t.Observe("the data follows the volume to another node and back")
	})

var _ = Spec("driver/retried-create", "A CreateVolume that timed out and was retried leaves one backend volume",
	InTheField.Needs(capability.Delays).Slow().
		RestsOn("CSI promises that CreateVolume and DeleteVolume are idempotent."),
	func(ctx SpecContext, t *Target) {
		By("provisioning, with the first answer held back past the provisioner's timeout")
		// A claim that waits for its pod has a name before it has a call.
		claim := t.Claim(ctx, t.Class(ctx, ClassOptions{Change: func(class *storagev1.StorageClass) {
			class.VolumeBindingMode = new(storagev1.VolumeBindingWaitForFirstConsumer)
		}}), t.Size(size))
		// Longer than a provisioner's usual timeout. One that is more patient is told that its time is up.
		timeOut := tap.Rule{Subjects: inside.NameOf(claim), Methods: []string{"CreateVolume"}, Action: tap.LoseReply, Wait: 15 * time.Second}
		inside.Disturb(ctx, t, timeOut)
		pod := t.RunPod(ctx, claim)
		Await(ctx, claim.Events).Should(HaveEvent("ProvisioningFailed", "DeadlineExceeded"))

		By("counting the backend's volumes of that name")
		volume := claim.Volume(ctx)
		handle := inside.Handle(ctx, volume)
		if t.Checks(capability.Backend, "the backend cannot be seen, so only the IDs that CreateVolume returned were compared") {
			made := slices.DeleteFunc(Now(ctx, inside.Driver(ctx).Volumes), func(held inspect.Volume) bool { return !strings.HasPrefix(held.Name, volume.Name) })
			Expect(made).To(ConsistOf(HaveField("ID", handle)), "the backend should have one volume for the claim")
		}
		Expect(len(Now(ctx, inside.Calls(volume, "CreateVolume")))).To(BeNumerically(">=", 2), "the call that timed out and its retry should both have returned volume %s", handle)
		data := pod.WriteRandom(ctx)
		Expect(pod.Read(ctx)).To(Equal(data))

		By("holding back the answer to the deletion too")
		timeOut.Subjects, timeOut.Methods = tap.Subjects{IDs: []string{handle}}, []string{"DeleteVolume"}
		inside.Disturb(ctx, t, timeOut)
		pod.Delete(ctx)
		claim.Delete(ctx)
		inside.AwaitDeleted(ctx, t, volume)
		t.Observe("the retry finds the volume that the timed-out call made")
	})

var _ = Spec("driver/read-only", "A read-only publish is read-only on the node, not only in the container",
	InTheField.Needs(CSIDriver, capability.MultiPod, capability.NodeAccess).
		RestsOn("CSI promises that NodePublishVolume with readonly publishes the volume read-only."),
	func(ctx SpecContext, t *Target) {
		claim := t.Claim(ctx, t.Class(ctx, ClassOptions{}), t.Size(size))
		writeOnNode := func(pod *Pod) error {
			published := path.Join(inside.KubeletDir, "pods", string(pod.UID), "volumes/kubernetes.io~csi", claim.Volume(ctx).Name, "mount")
			_, err := inside.NodeOf(ctx, pod).Try(ctx, `mountpoint --quiet "$1"; touch "$1/from-node"`, published)
			return err
		}
		By("writing through a read-write publish, in the pod and on the node")
		pod := t.RunPod(ctx, claim)
		data := pod.WriteRandom(ctx)
		Expect(writeOnNode(pod)).To(Succeed())

		By("trying the same through a read-only one beside it")
		writer := pod
		pod = t.RunPodWith(ctx, PodOptions{Claim: claim, Node: writer.Node, ReadOnly: true})
		Expect(pod.Read(ctx)).To(Equal(data))
		_, refusal := pod.TryShell(ctx, `touch from-pod`)
		Expect(refusal).To(MatchError(ContainSubstring("Read-only file system")))
		refusal = writeOnNode(pod)
		if refusal == nil {
			Fail("With readonly, the publish should be read-only on the node, and the node can write through it.\n" +
				"Only the container runtime protects the volume. A remount as read-only in the driver's container does not reach the node; bind a mount that is read-only already.")
		}
		Expect(refusal).To(MatchError(ContainSubstring("Read-only file system")))
		data = writer.WriteRandom(ctx)
		Expect(pod.Read(ctx)).To(Equal(data), "the first pod should still be able to write")
		t.Observe("neither the pod nor the node can write through a read-only publish")
	})

var _ = Spec("driver/clone", "A claim cloned from another has its data, and is independent of it",
	InTheField.Needs(VolumeClones).See("https://github.com/kubernetes/enhancements/issues/989").Slow().
		RestsOn("CSI promises that a volume made from another starts with its data, and Kubernetes that the two are independent."),
	func(ctx SpecContext, t *Target) {
		By("writing to a claim, and cloning it once it is unused")
		class := inside.ClassForPinnedPods(ctx, t)
		source := t.Claim(ctx, class, t.Size(size))
		pod := t.RunPod(ctx, source)
		volume, tree := source.Volume(ctx), pod.WriteTree(ctx)
		inside.Leave(ctx, t, pod, volume)
		cloneSize := volume.Capacity
		// CSI lets a driver refuse a larger clone.
		if t.Offers(capability.ReferenceDriver) {
			cloneSize = *resource.NewQuantity(2*cloneSize.Value(), resource.BinarySI)
		}
		cloned := t.ClaimWith(ctx, class, cloneSize, ClaimOptions{CloneOf: source})
		clone := t.RunPodOn(ctx, pod.Node, cloned)
		clone.ExpectTree(ctx, tree, "the clone should have the source's data")
		if clone.HasQuota(ctx, cloneSize) {
			clone.ExpectFilesystemOf(ctx, cloneSize)
		}

		By("writing to each, side by side")
		inClone := clone.WriteTree(ctx)
		pod = t.RunPodOn(ctx, pod.Node, source)
		pod.ExpectTree(ctx, tree, "a write to the clone should not reach the source")
		pod.WriteTree(ctx)

		By("deleting the source, and staging the clone anew, so that no old mount can answer for it")
		inside.Leave(ctx, t, clone, cloned.Volume(ctx))
		pod.Delete(ctx)
		source.Delete(ctx)
		volume.AwaitGone(ctx)
		t.RunPodOn(ctx, pod.Node, cloned).ExpectTree(ctx, inClone, "the clone should owe nothing to its source")
		t.Observe("a clone starts with its source's data, and then owes nothing to it")
	})
