// Package local holds the specs on local volumes, and on what a restarted kubelet finds of them.
package local

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const (
	globalMounts = inside.KubeletDir + "/plugins/kubernetes.io/local-volume/mounts/"
	globalMaps   = inside.KubeletDir + "/plugins/kubernetes.io~local-volume/volumeDevices/"
)

// inUse is a local volume on the worker, to which a running pod has written.
type inUse struct {
	node   inside.Node
	volume *Volume
	claim  *Claim
	pod    *Pod
	data   Checksum
}

func startUsing(ctx SpecContext, t *Target, node inside.Node, path string, mode corev1.PersistentVolumeMode) inUse {
	GinkgoHelper()
	By("writing to a local volume in " + string(mode) + " mode")
	u := inUse{node: node, volume: t.HandMadeVolume(ctx, func(volume *corev1.PersistentVolume) {
		volume.Spec.Local, volume.Spec.VolumeMode = &corev1.LocalVolumeSource{Path: path}, &mode
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node.Name}}}}}}}
	})}
	u.claim = u.volume.Claim(ctx)
	u.pod = t.RunPod(ctx, u.claim)
	Expect(u.pod.Node).To(Equal(node.Name))
	u.data = u.pod.WriteRandom(ctx)
	return u
}

func (u inUse) loseThePod(ctx SpecContext) {
	GinkgoHelper()
	By("force-deleting the pod while the kubelet is down")
	u.node.WithoutKubelet(ctx, func() { u.pod.ForceDelete(ctx) })
	By("seeing the kubelet clean up")
}

func loopDevice(ctx SpecContext, t *Target, node inside.Node) string {
	GinkgoHelper()
	return node.Run(ctx, `truncate --size=500M "$1/disk"; losetup --find --show "$1/disk"`, node.Scratch(ctx, t))
}

var _ = Spec("local/directory", "A local volume on a directory needs no gate, and leaves nothing after a kubelet restart",
	ChangedIn117.Disruptive().SeePull(82472, 84218), func(ctx SpecContext, t *Target) {
		node := inside.Worker(ctx)
		dir := node.Scratch(ctx, t)
		u := startUsing(ctx, t, node, dir, corev1.PersistentVolumeFilesystem)
		mounts := node.Mounts(u.volume.Name)
		Expect(Now(ctx, mounts)).To(HaveEach(ContainSubstring(string(u.pod.UID))), "a directory should be mounted for the pod alone")

		traces := inside.TracesOf(ctx, u.pod, u.volume)
		u.loseThePod(ctx)
		Await(ctx, traces.Anywhere).Should(BeEmpty(), "no mount or folder of the volume should remain")
		Expect(node.Try(ctx, `sha256sum "$1/$2"`, dir, DataFile)).To(HavePrefix(string(u.data)), "the directory should keep its files")
		t.Observe("a directory has no global mount; the pod's goes after the restart, and the files stay")
	})

var _ = Spec("local/filesystem-reconstruction", "The global mount of a local device is removed after a kubelet restart",
	ChangedIn117.Disruptive().SeePull(84218), func(ctx SpecContext, t *Target) {
		node := inside.Worker(ctx)
		u := startUsing(ctx, t, node, loopDevice(ctx, t, node), corev1.PersistentVolumeFilesystem)
		mounts := node.Mounts(u.volume.Name)
		Expect(Now(ctx, mounts)).To(ContainElements(globalMounts+u.volume.Name, ContainSubstring(string(u.pod.UID))))

		u.loseThePod(ctx)
		Await(ctx, mounts).Should(BeEmpty())
		Expect(t.RunPod(ctx, u.claim).Read(ctx)).To(Equal(u.data))
		t.Observe("after a restart, the kubelet removes both the pod's mount and the global one")
	})

var _ = Spec("local/block-reconstruction", "The map entries of a local raw device are removed after a kubelet restart",
	ChangedIn117.Disruptive().SeePull(84173), func(ctx SpecContext, t *Target) {
		node := inside.Worker(ctx)
		device := loopDevice(ctx, t, node)
		u := startUsing(ctx, t, node, device, corev1.PersistentVolumeBlock)
		entries, uid := node.DeviceEntries(u.volume.Name), string(u.pod.UID)
		Expect(Now(ctx, entries)).To(ConsistOf(globalMaps+u.volume.Name+"/"+uid, HavePrefix(inside.KubeletDir+"/pods/"+uid)))
		Expect(Now(ctx, node.Loops(uid))).NotTo(BeEmpty(), "the kubelet should hold a device in use with a loop device")

		u.loseThePod(ctx)
		Await(ctx, entries).Should(BeEmpty())
		Await(ctx, node.Loops(uid)).Should(BeEmpty())
		Expect(node.Run(ctx, `head --bytes=1M "$1" | sha256sum`, device)).To(HavePrefix(string(u.data)), "the device should keep its bytes")
		t.Observe("after a restart, the kubelet removes both the node's and the pod's map entry")
	})
