package subpath

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const mountsParts = "Kubernetes promises that a subPath is that part of the volume, as the driver has published it."

// parts mounts a folder and a file that prepare has made.
func parts(readOnly bool) func(*corev1.Pod) {
	return inside.Mount(corev1.VolumeMount{SubPath: "folder", MountPath: "/folder", ReadOnly: readOnly}, corev1.VolumeMount{SubPath: "file", MountPath: "/file", ReadOnly: readOnly})
}

// prepared is a claim to whose folder and file a running pod has written.
type prepared struct {
	claim *Claim
	pod   *Pod
	tree  Tree
	file  Checksum
}

func prepare(ctx SpecContext, t *Target) (p prepared) {
	GinkgoHelper()
	By("making a folder and a file in a volume")
	p.claim = inside.Claim(ctx, t, t.Class(ctx, ClassOptions{}), ClaimOptions{})
	p.pod = t.RunPod(ctx, p.claim)
	p.pod.Shell(ctx, `mkdir folder`)
	p.tree, p.file = p.pod.At("/data/folder").WriteTree(ctx), p.pod.WriteRandomTo(ctx, "file")
	return p
}

func (p prepared) expectPartsIn(ctx SpecContext, pod *Pod) {
	GinkgoHelper()
	pod.At("/folder").ExpectTree(ctx, p.tree, "the subpath should have its folder's data")
	Expect(pod.ReadFrom(ctx, "/file")).To(Equal(p.file), "the subpath should have its file's data")
}

var _ = Spec("subpath/folders-and-files", "New and existing folders, a single file, and several subpaths in one pod are the volume's own",
	AnyDriver.RestsOn(mountsParts), func(ctx SpecContext, t *Target) {
		p := prepare(ctx, t)
		p.pod.Delete(ctx)

		By("mounting them, and a folder that does not exist yet, beside the whole volume")
		pod := t.RunPodWith(ctx, PodOptions{Claim: p.claim, Change: func(pod *corev1.Pod) {
			parts(false)(pod)
			inside.Mount(corev1.VolumeMount{SubPath: "new/deep", MountPath: "/new"})(pod)
		}})
		p.expectPartsIn(ctx, pod)
		Expect(pod.At("/new").Files(ctx)).To(BeEmpty(), "a new subpath should be empty")

		By("writing through each, and reading through the whole volume")
		tree, inNew, file := pod.At("/folder").WriteTree(ctx), pod.At("/new").WriteRandom(ctx), pod.WriteRandomTo(ctx, "/file")
		pod.At("/data/folder").ExpectTree(ctx, tree, "a write to the subpath should reach the volume")
		Expect(pod.ReadFrom(ctx, "new/deep/"+DataFile)).To(Equal(inNew))
		Expect(pod.ReadFrom(ctx, "file")).To(Equal(file))
		t.Observe("each subpath is its part of the volume")
	})

var _ = Spec("subpath/container-restart", "A restarted container gets its subpath again, folder or file",
	AnyDriver.RestsOn(mountsParts), func(ctx SpecContext, t *Target) {
		p := prepare(ctx, t)
		beside := t.Offers(capability.MultiPod)
		if !beside {
			p.pod.Delete(ctx)
		}
		By("mounting them in a second pod, which outlasts the first")
		pod := t.RunPodWith(ctx, PodOptions{Claim: p.claim, Node: p.pod.Node, Restarts: true, Change: parts(false)})
		if beside {
			p.pod.Delete(ctx)
		}
		p.tree, p.file = pod.At("/folder").WriteTree(ctx), pod.WriteRandomTo(ctx, "/file")

		By("restarting its container")
		pod.RestartContainer(ctx)
		p.expectPartsIn(ctx, pod)
		pod.At("/data/folder").ExpectTree(ctx, p.tree, "the subpath should still be a part of the volume")
		t.Observe("a new container gets both subpaths, with their data")
	})

var _ = Spec("subpath/read-only", "A read-only subpath cannot be written, beside a writable mount of the same volume",
	AnyDriver.Slow().RestsOn("Kubernetes promises that a read-only mount cannot be written, and leaves the volume's other mounts writable."),
	func(ctx SpecContext, t *Target) {
		p := prepare(ctx, t)
		p.pod.Delete(ctx)
		expectReadOnly := func(pod *Pod) {
			GinkgoHelper()
			p.expectPartsIn(ctx, pod)
			inside.ExpectReadOnly(ctx, pod, "/folder/written", "a read-only folder should refuse a write")
			inside.ExpectReadOnly(ctx, pod, "/file", "a read-only file should refuse a write")
		}

		By("mounting them read-only, beside the writable volume")
		pod := t.RunPodWith(ctx, PodOptions{Claim: p.claim, Change: parts(true)})
		p.tree = pod.At("/data/folder").WriteTree(ctx)
		expectReadOnly(pod)

		inside.Optionally(t, capability.MultiPod, "read-only pods beside a writer", func() {
			By("adding pods whose whole claim is read-only, one of them with a subpath that does not exist")
			reader := t.StartPod(ctx, PodOptions{Claim: p.claim, Node: pod.Node, ReadOnly: true, Change: parts(false)})
			seeker := t.StartPod(ctx, PodOptions{Claim: p.claim, Node: pod.Node, ReadOnly: true, Change: inside.Mount(corev1.VolumeMount{SubPath: "absent", MountPath: "/absent"})})
			expectReadOnly(reader.AwaitRunning(ctx))
			// Through a publish that is truly read-only, the kubelet cannot even make the folder.
			Await(ctx, seeker.Get).Should(Or(Satisfy(kube.PodReady), WithTransform(refusedContainers, Not(BeEmpty()))))
			if kube.PodReady(Now(ctx, seeker.Get)) {
				inside.ExpectReadOnly(ctx, seeker.AwaitRunning(ctx), "/absent/written", "a new subpath of a read-only claim should refuse a write")
			}
			seeker.Delete(ctx)
			if _, err := pod.TryShell(ctx, `echo more >written`); err != nil {
				Fail(fmt.Sprintf("The writable mount should stay writable beside a read-only one.\n%v", err))
			}
			p.expectPartsIn(ctx, reader)
		})
		t.Observe("read-only subpaths refuse writes, and the writable mount takes them")
	})
