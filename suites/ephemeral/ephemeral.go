// Package ephemeral holds the specs on volumes that come and go with a pod.
package ephemeral

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const notGrown = Issue(versions.EphemeralNotGrown)

// withMore gives a pod further volumes, mounted at /1, /2 and so on. The last is read-only.
func withMore(sources ...corev1.VolumeSource) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		for i, source := range sources {
			name := strconv.Itoa(i + 1)
			pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: "more-" + name, VolumeSource: source})
			pod.Spec.Containers[0].VolumeMounts = append(pod.Spec.Containers[0].VolumeMounts,
				corev1.VolumeMount{Name: "more-" + name, MountPath: "/" + name, ReadOnly: i == len(sources)-1})
		}
	}
}

// passedOver reports whether the kubelet has the known fault: it leaves the pod's resized claim waiting, and grows an ordinary one that asked later.
func passedOver(ctx SpecContext, t *Target, class string, pod *Pod, claim *Claim) bool {
	GinkgoHelper()
	waiting := func() bool {
		return kube.HasCondition(Now(ctx, claim.Get), corev1.PersistentVolumeClaimFileSystemResizePending)
	}
	// A driver without node expansion never depends on the kubelet.
	if !inside.Cluster(ctx).Expects(versions.EphemeralNotGrown) || !waiting() {
		return false
	}
	By("growing an ordinary claim on the same node, which shows that the kubelet has had its turn")
	pod.PromptKubelet(ctx)
	control := t.Claim(ctx, class, inside.Size(t))
	controlPod := t.RunPodWith(ctx, PodOptions{Claim: control, Node: pod.Node})
	control.Resize(ctx, inside.Double(t, control.Volume(ctx)))
	inside.AwaitGrown(ctx, control, controlPod, false)
	seen := waiting()
	t.Judge(notGrown, seen)
	return seen
}

var _ = Spec("ephemeral/generic", "A pod's own claim is made, used, grown and deleted with the pod, and two pods with one template get two volumes",
	AnyDriver.OnlyWith(Feature(versions.GenericEphemeral)).Meets(notGrown).Slow().See("https://github.com/kubernetes/enhancements/issues/1698").
		RestsOn("Kubernetes promises that an ephemeral volume is a claim like any other, which its pod has to itself and takes along."),
	func(ctx SpecContext, t *Target) {
		By("running two pods with one template, the second with a read-only volume too")
		class := inside.ClassForPinnedPods(ctx, t)
		template := t.Ephemeral(class, inside.Size(t), nil)
		first, second := t.StartPod(ctx, PodOptions{Inline: template}), t.StartPod(ctx, PodOptions{Inline: template, Change: withMore(*template)})
		tree := first.AwaitRunning(ctx).WriteTree(ctx)
		second.AwaitRunning(ctx).ExpectNoneOf(ctx, tree, "each pod should get a volume of its own")
		inside.ExpectReadOnly(ctx, second, "/1/written", "a read-only ephemeral volume should refuse a write")
		claim := first.Claim(ctx)
		volume := claim.Volume(ctx)
		Expect(Now(ctx, claim.Get).OwnerReferences).To(ConsistOf(HaveField("UID", first.UID)), "the pod should own its claim")
		second.StartDeleting(ctx)

		if t.Offers(GrowthInThisVersion) {
			inside.Optionally(t, Expansion, "growth", func() {
				By("growing the first pod's volume")
				quota := first.HasQuota(ctx, volume.Capacity)
				claim.Resize(ctx, inside.Double(t, volume))
				if !passedOver(ctx, t, class, first, claim) {
					inside.AwaitGrown(ctx, claim, first, quota)
				}
				first.ExpectTree(ctx, tree, "the volume should keep its data as it grows")
			})
		} else {
			t.Remark("the driver cannot grow volumes in this version, so that was not tried")
		}
		inside.Optionally(t, VolumeSnapshots, "a snapshot", func() {
			By("restoring its snapshot as another pod's volume")
			snapshot := claim.Snapshot(ctx)
			restored := t.RunPodWith(ctx, PodOptions{Inline: t.Ephemeral(class, claim.Volume(ctx).Capacity, snapshot), Node: first.Node})
			restored.ExpectTree(ctx, tree, "the restored volume should have the data of the snapshot's moment")
			// A driver may keep a source for as long as something was made from it.
			copied := restored.Claim(ctx).Volume(ctx)
			restored.Delete(ctx)
			copied.AwaitGone(ctx)
			snapshot.Delete(ctx)
		})

		By("deleting the pod")
		first.Delete(ctx)
		claim.AwaitGone(ctx)
		inside.AwaitDeleted(ctx, t, volume)
		t.Observe("each pod gets a volume of its own, which goes with it")
	})

var _ = Spec("ephemeral/inline", "CSI inline volumes are read-write or read-only, several in a pod, and gone with the pod",
	AnyDriver.Needs(CSIDriver, capability.InlineVolumes).See("https://github.com/kubernetes/enhancements/issues/596").
		RestsOn("Kubernetes promises that a driver with the mode Ephemeral makes a volume for each inline one as it publishes that, and removes it as it unpublishes."),
	func(ctx SpecContext, t *Target) {
		cluster := inside.Cluster(ctx)
		kinds := cluster.Config.InlineVolumes
		// Where attributes that nobody gave lead is not known, so nothing is written there.
		if len(kinds) == 0 {
			if kinds = []driverconfig.InlineVolume{{Shared: driverconfig.On}}; t.Offers(capability.ReferenceDriver) {
				kinds[0].Shared = driverconfig.Off
			}
		}
		for _, kind := range kinds {
			source := func(readOnly bool) corev1.VolumeSource {
				return corev1.VolumeSource{CSI: &corev1.CSIVolumeSource{Driver: cluster.Class.Provisioner, VolumeAttributes: kind.Attributes, ReadOnly: new(readOnly || kind.ReadOnly == driverconfig.On)}}
			}
			private := kind.Shared != driverconfig.On && kind.ReadOnly != driverconfig.On
			By("running a pod with three inline volumes")
			// With no fsGroup, for which a kubelet would change the owner of all that a share holds.
			options := PodOptions{Inline: new(source(false)), Root: true, Change: withMore(source(false), source(true))}
			var pod *Pod
			t.Needing(capability.InlineVolumes, func() { pod = t.RunPodWith(ctx, options) })
			Expect(pod.At("/2").Mount(ctx).Options).To(ContainElement("ro"), "a read-only inline volume should be mounted so")
			if kind.ReadOnly != driverconfig.On {
				Expect(pod.Mount(ctx).Options[0]).To(Equal("rw"), "a writable inline volume should be mounted so")
			}
			if private {
				tree := pod.WriteTree(ctx)
				pod.At("/1").ExpectNoneOf(ctx, tree, "each inline volume should be one of its own")
				options.Node = pod.Node
				t.RunPodWith(ctx, options).ExpectNoneOf(ctx, tree, "each pod should get inline volumes of its own")
				pod.ExpectTree(ctx, tree, "an inline volume should keep its data while its pod runs")
			} else {
				t.Remark("inline volumes may be shared, so nothing was written; if they are not, describe them under inlineVolumes in the driver config")
			}
			expectGoneWith(ctx, t, pod)
		}
		t.Observe("a pod gets each inline volume, and they go with it")
	})

func expectGoneWith(ctx SpecContext, t *Target, pod *Pod) {
	GinkgoHelper()
	By("deleting the pod")
	var traces []func(context.Context) ([]string, error)
	if t.SeesNodes() {
		traces = append(traces, inside.NodeOf(ctx, pod).Mounts(string(pod.UID)))
	}
	if t.Offers(capability.Backend) {
		// The kubelet's name for the pod's first volume.
		name := fmt.Sprintf("csi-%x", sha256.Sum256([]byte(string(pod.UID)+Now(ctx, pod.Get).Spec.Volumes[0].Name)))
		backend := inside.Driver(ctx)
		traces = append(traces, func(ctx context.Context) (held []string, err error) {
			volumes, err := backend.Volumes(ctx)
			for _, volume := range volumes {
				if volume.Name == name {
					held = append(held, volume.ID)
				}
			}
			return held, err
		})
	} else {
		t.Remark("the backend cannot be seen, so an inline volume's storage was not seen to go")
	}
	for _, trace := range traces {
		Expect(Now(ctx, trace)).NotTo(BeEmpty(), "an inline volume should show while its pod runs")
	}
	pod.Delete(ctx)
	for _, trace := range traces {
		Await(ctx, trace).Should(BeEmpty(), "an inline volume should go with its pod")
	}
}
