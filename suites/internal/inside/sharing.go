package inside

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/claimcheck/claimcheck/fixtures"
)

// RunBeside runs a second pod on another node that the claim's volume is accessible from.
func RunBeside(ctx context.Context, t *fixtures.Target, first *fixtures.Pod, options fixtures.PodOptions) *fixtures.Pod {
	GinkgoHelper()
	for _, name := range Cluster(ctx).NodesThatReach(fixtures.Now(ctx, options.Claim.Volume(ctx).Get).Spec.NodeAffinity) {
		if options.Node = name; name != first.Node {
			return t.RunPodWith(ctx, options)
		}
	}
	t.Unsupported("needs two nodes from which one volume is accessible; add one in the same zone, with the driver on it")
	return nil
}

// ShareBetweenNodes runs two pods on different nodes that can write to one ReadWriteMany claim.
func ShareBetweenNodes(ctx context.Context, t *fixtures.Target) (options fixtures.PodOptions, first, second *fixtures.Pod) {
	GinkgoHelper()
	options.Claim = Claim(ctx, t, ClassForPinnedPods(ctx, t), fixtures.ClaimOptions{Mode: corev1.ReadWriteMany})
	first = t.RunPodWith(ctx, options)
	// Unless the CSIDriver's policy says otherwise, a kubelet applies fsGroup only to ReadWriteOnce volumes.
	if _, denied := first.TryShell(ctx, `mkdir probe; rmdir probe`); denied != nil {
		t.Remark("fsGroup does not let a pod write to a ReadWriteMany volume, so these pods ran as root")
		first.Delete(ctx)
		options.Root = true
		first = t.RunPodWith(ctx, options)
	}
	return options, first, RunBeside(ctx, t, first, options)
}
