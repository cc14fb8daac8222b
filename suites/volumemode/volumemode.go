// Package volumemode holds the specs on the two volume modes, Filesystem and Block.
package volumemode

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/claimcheck/claimcheck/driver"
	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

// inOtherMode makes a pod take its folder for a device, or its device for a folder.
func inOtherMode(pod *corev1.Pod) {
	container, name := &pod.Spec.Containers[0], pod.Spec.Volumes[0].Name
	if len(container.VolumeDevices) > 0 {
		container.VolumeDevices, container.VolumeMounts = nil, []corev1.VolumeMount{{Name: name, MountPath: "/wrong"}}
	} else {
		container.VolumeMounts, container.VolumeDevices = nil, []corev1.VolumeDevice{{Name: name, DevicePath: "/dev/wrong"}}
	}
}

// expectBlockRefused asks a driver that has no raw devices for one.
func expectBlockRefused(ctx SpecContext, t *Target, changes ...func(*storagev1.StorageClass)) {
	GinkgoHelper()
	By("asking for a raw device where there are none")
	claim := inside.Claim(ctx, t, inside.ClassForPinnedPods(ctx, t, append(changes, inside.BindLate)...), ClaimOptions{Block: true})
	pod := t.StartPod(ctx, PodOptions{Claim: claim})
	Await(ctx, func(ctx context.Context) (bool, error) {
		refusals := slices.Concat(Now(ctx, claim.Events).Messages("ProvisioningFailed"), Now(ctx, pod.Events).Messages("FailedMapVolume"))
		return len(refusals) > 0 || kube.PodReady(Now(ctx, pod.Get)), nil
	}).Should(BeTrue(), "an event should say that the driver has no raw devices")
	if kube.PodReady(Now(ctx, pod.Get)) {
		Expect(pod.AwaitRunning(ctx).HasDevice(ctx)).To(BeTrue(), "a driver should refuse a raw device that it cannot give")
		Expect(changes).To(BeEmpty(), "the class should have refused a raw device")
		t.Remark("the driver has raw devices, although its config does not claim them")
	}
}

var _ = Spec("volumemode/mismatch", "A claim used in the wrong mode, or Block with a driver that has none, fails with an event and harms nothing",
	AnyDriver.Slow().RestsOn("Kubernetes promises that a pod gets a volume only in its own mode, and that the volume keeps its data."),
	func(ctx SpecContext, t *Target) {
		class := t.Class(ctx, ClassOptions{})
		modes := inside.Modes(ctx, t, class)
		for _, mode := range modes {
			By("using a claim with " + mode.Name + " in the other mode")
			claim := inside.Claim(ctx, t, class, mode.ClaimOptions)
			pod := t.RunPod(ctx, claim)
			tree := pod.WriteTree(ctx)
			wrong := t.StartPod(ctx, PodOptions{Claim: claim, Node: pod.Node, Change: inOtherMode})
			wrong.ExpectHeldBack(ctx, `has volumeMode \w+, but is specified in`, "a pod that uses a claim in the wrong mode should not start")
			wrong.Delete(ctx)
			inside.Leave(ctx, t, pod, claim.Volume(ctx))
			t.RunPod(ctx, claim).ExpectTree(ctx, tree, "the volume should be unharmed")
		}
		if len(modes) == 1 {
			expectBlockRefused(ctx, t)
		} else if t.Offers(capability.ReferenceDriver) {
			expectBlockRefused(ctx, t, func(class *storagev1.StorageClass) { class.Parameters[driver.ParameterDeclines] = "block" })
		}
		t.Observe("a pod in the wrong mode is held back with an event, and the data stays")
	})

var _ = Spec("volumemode/unused", "A volume that no container uses is not mounted",
	AnyDriver.Needs(capability.NodeAccess).RestsOn("CSI promises that a volume is staged and published only when the kubelet asks."),
	func(ctx SpecContext, t *Target) {
		class := inside.ClassForPinnedPods(ctx, t)
		options := PodOptions{Claim: inside.Claim(ctx, t, class, ClaimOptions{}), Node: inside.Worker(ctx).Name, Change: func(pod *corev1.Pod) {
			container := &pod.Spec.Containers[0]
			container.VolumeMounts, container.VolumeDevices = container.VolumeMounts[:1], nil
		}}
		for _, mode := range inside.Modes(ctx, t, class) {
			options.More = append(options.More, inside.Claim(ctx, t, class, mode.ClaimOptions))
		}
		By("running a pod that lists more volumes than its container uses")
		pod := t.RunPodWith(ctx, options)
		Expect(Now(ctx, inside.NamesOf(ctx, pod, options.Claim.Volume(ctx)).Mounted)).NotTo(BeEmpty(), "the node should show the volume that is used")
		for _, claim := range options.More {
			Expect(Now(ctx, inside.NamesOf(ctx, pod, claim.Volume(ctx)).Mounted)).To(BeEmpty(), "the node should not mount a volume that no container uses")
		}
		t.Observe("only the volume that a container uses is mounted")
	})
