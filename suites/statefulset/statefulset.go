// Package statefulset holds the specs on how a StatefulSet makes, keeps and reuses its claims.
package statefulset

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/claimcheck/claimcheck/fixtures"
)

const created = "SuccessfulCreate"

var size = resource.MustParse("20Gi")

// run is a set whose pod is running.
type run struct {
	set    *StatefulSet
	pod    *Pod
	claim  *Claim
	volume *Volume
}

func firstRun(ctx SpecContext, t *Target) run {
	GinkgoHelper()
	By("running a StatefulSet with a claim template")
	return running(ctx, t.StatefulSet(ctx, t.Class(ctx, ClassOptions{Retain: true}), t.Size(size)))
}

func running(ctx SpecContext, set *StatefulSet) run {
	GinkgoHelper()
	pod := set.Pod(ctx)
	claim := pod.Claim(ctx)
	return run{set, pod, claim, claim.Volume(ctx)}
}

func (r run) stop(ctx SpecContext) {
	GinkgoHelper()
	By("deleting the set")
	r.set.Delete(ctx)
}

func (r run) again(ctx SpecContext) run {
	GinkgoHelper()
	By("creating the set again")
	return running(ctx, r.set.Recreate(ctx))
}

// creations lists what the set says it created. The pod's event comes last, so the list is complete once that is there.
func (r run) creations(ctx SpecContext) []string {
	GinkgoHelper()
	// A set that takes its claims over, and loses a write conflict on one, reports that in place of the pod's creation.
	Await(ctx, r.set.Events).Should(Or(HaveEvent(created, r.podCreated()), HaveEvent("FailedUpdate", r.pod.Name)))
	return Now(ctx, r.set.Events).Messages(created)
}

func (r run) podCreated() string {
	return fmt.Sprintf("create pod %s in statefulset %s successful", r.pod.Name, r.set.Name)
}

var _ = Spec("statefulset/first-run-creates-claim", "A new StatefulSet creates its claim, then its pod",
	Core, func(ctx SpecContext, t *Target) {
		r := firstRun(ctx, t)

		By("reading the set's events and the claim")
		claimCreated := fmt.Sprintf("create claim %s pod %s in statefulset %s success", r.claim.Name, r.pod.Name, r.set.Name)
		Expect(r.creations(ctx)).To(HaveExactElements(claimCreated, r.podCreated()))
		Expect(r.claim.Name).To(Equal(r.set.Template + "-" + r.set.Name + "-0"))
		Expect(Now(ctx, r.volume.Get)).To(And(NameClaim(r.claim), HaveAtLeast(t.Size(size))))
		if r.pod.HasQuota(ctx, r.volume.Capacity) {
			r.pod.ExpectFilesystemOf(ctx, r.volume.Capacity)
		}
		t.Observe("the set creates a claim named template-set-ordinal, then its pod")
	})

var _ = Spec("statefulset/claim-outlives-set", "Deleting a StatefulSet leaves its claim and volume Bound",
	Core.Slow(), func(ctx SpecContext, t *Target) {
		r := firstRun(ctx, t)
		data := r.pod.WriteRandom(ctx)
		// An owner would have it collected, but perhaps only after the checks below.
		Expect(Now(ctx, r.claim.Get).OwnerReferences).NotTo(ContainElement(HaveField("Kind", BeElementOf("StatefulSet", "Pod"))), "the claim should not go with its set or its pod")
		r.stop(ctx)

		Expect(Now(ctx, r.claim.Get)).To(And(HavePhase(corev1.ClaimBound), BeLive()))
		Expect(Now(ctx, r.volume.Get)).To(And(HavePhase(corev1.VolumeBound), BeLive(), NameClaim(r.claim)))
		By("reading the data in a plain pod")
		Expect(t.RunPod(ctx, r.claim).Read(ctx)).To(Equal(data))
		t.Observe("the claim and its volume stay Bound after the set is deleted")
	})

var _ = Spec("statefulset/second-run-reuses-claim", "A StatefulSet that is created again reuses its claim and data",
	Core.Slow(), func(ctx SpecContext, t *Target) {
		first := firstRun(ctx, t)
		data, journal := first.pod.WriteRandom(ctx), first.pod.WriteRandomTo(ctx, "journal/1")
		first.stop(ctx)
		second := first.again(ctx)

		Expect(second.creations(ctx)).To(HaveExactElements(second.podCreated()), "the second set should reuse the claim")
		Expect(second.claim.UID).To(Equal(first.claim.UID))
		Expect(second.volume.UID).To(Equal(first.volume.UID))
		Expect(second.pod.Read(ctx)).To(Equal(data))
		Expect(second.pod.ReadFrom(ctx, "journal/1")).To(Equal(journal))
		t.Observe("the second set creates only a pod, which finds the first one's data")
	})

var _ = Spec("statefulset/mount-status", "The driver's report on the volume object follows the pod's mount",
	Core.Needs(MountReport).Slow().
		RestsOn("The driver config's mountStatus claims that the driver reports each mount on the volume object."),
	func(ctx SpecContext, t *Target) {
		expectReported := func(r run) MountStatus {
			GinkgoHelper()
			By("comparing the report with the mounts in the pod and on its node")
			device := r.pod.Mount(ctx).Device
			Await(ctx, r.volume.MountStatus).Should(And(
				HaveField("Status", "mounted"), HaveField("Device", device), HaveField("Path", ContainSubstring(string(r.pod.UID)))))
			reported := Now(ctx, r.volume.MountStatus)
			if t.SeesNodes() {
				onNode, _ := t.NodeMount(ctx, r.pod.Node, reported.Path)
				Expect(onNode.Device).To(Equal(device), "the node should have the device mounted at the reported path")
			}
			return reported
		}
		first := firstRun(ctx, t)
		reported := expectReported(first)

		first.stop(ctx)
		Await(ctx, first.volume.MountStatus).Should(BeZero())
		if t.SeesNodes() {
			_, stillMounted := t.NodeMount(ctx, first.pod.Node, reported.Path)
			Expect(stillMounted).To(BeFalse(), "the report is empty, but the node still has the mount")
		} else {
			t.Remark("the nodes' mounts cannot be read, so the report was compared with the pod's alone")
		}

		expectReported(first.again(ctx))
		t.Observe("the volume reports its true device and path while mounted, and nothing in between")
	})
