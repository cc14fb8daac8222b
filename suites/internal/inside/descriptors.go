package inside

import (
	"context"
	"path"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
)

// listHolders prints the program behind each descriptor with $1 in its path. As a control, it holds one itself.
const listHolders = `exec 9<"$2"
ls -l /proc/[0-9]*/fd 2>/dev/null | awk -v part="$1" '/^\/proc/ { process = $1; sub("fd:", "comm", process) } index($0, part) { print process }' |
	xargs -r cat 2>/dev/null || true`

// ExpectFoldersClosed has the kubelet make deep subpaths, and fails if it keeps one of their folders open. It needs NodeAccess.
func ExpectFoldersClosed(ctx context.Context, t *fixtures.Target) {
	GinkgoHelper()
	top := t.Namespace() + "-top"
	deep := func(branch string) func(*corev1.Pod) {
		return Mount(corev1.VolumeMount{SubPath: top + "/" + branch + "/b/c/d/e/f", MountPath: "/deep"})
	}
	By("having the kubelet make two deep folders, the second within a part of the first")
	claim := Claim(ctx, t, t.Class(ctx, fixtures.ClassOptions{}), fixtures.ClaimOptions{})
	pod := t.RunPodWith(ctx, fixtures.PodOptions{Claim: claim, Change: deep("first")})
	pod.Delete(ctx)
	pod = t.RunPodWith(ctx, fixtures.PodOptions{Claim: claim, Node: pod.Node, Change: deep("second")})

	By("looking at the node's open descriptors")
	folder := path.Join(KubeletDir, "pods", string(pod.UID), "volumes/kubernetes.io~csi", claim.Volume(ctx).Name, "mount", top)
	holders := strings.Fields(NodeOf(ctx, pod).Run(ctx, listHolders, top, folder))
	Expect(holders).To(ContainElement("sh"), "the search should find the descriptor that it holds itself")
	Expect(holders).NotTo(ContainElement("kubelet"), "the kubelet should hold no folder of the volume open")
	// Another driver may serve the filesystem itself.
	if t.Offers(capability.ReferenceDriver) {
		Expect(holders).NotTo(ContainElement("claimcheck"), "the driver should hold no folder of the volume open")
	}
}
