package upgrade

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const skewedResizeStatus = Issue(versions.SkewedResizeStatus)

// clearResizeStatus reports whether a claim that has grown was still marked as waiting for its node. The resizer ignores such a claim.
func clearResizeStatus(ctx SpecContext, each *tenant) bool {
	GinkgoHelper()
	if Now(ctx, each.claim.Get).Status.AllocatedResourceStatuses[corev1.ResourceStorage] != corev1.PersistentVolumeClaimNodeResizePending {
		return false
	}
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q},"status":{"allocatedResourceStatuses":null}}`, each.claim.UID)
	_, err := inside.API(ctx).CoreV1().PersistentVolumeClaims(each.t.Namespace()).Patch(ctx, each.claim.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	Expect(err).To(Succeed(), "removing the stale status")
	return true
}

var _ = Spec("upgrade/skewed", "With the kubelets one minor version behind the control plane, a volume is made, mounted, grown twice and deleted",
	AcrossUpgrade.Meets(skewedResizeStatus).RestsOn("Kubernetes promises that a kubelet works with a control plane that is one minor version newer."),
	func(ctx SpecContext, t *Target) {
		class := inside.ClassForPinnedPods(ctx, t)
		observed := "older kubelets mount, grow and release the volumes of a newer control plane"
		for upTo(ctx, target.NewControlPlane) {
			stage := advance(ctx)
			By("making a volume, and growing it twice")
			user := &tenant{t: t, kind: "a filesystem", claim: inside.Claim(ctx, t, class, ClaimOptions{})}
			runOn(ctx, inside.Worker(ctx).Name, user)
			user.grow(ctx)
			stale := clearResizeStatus(ctx, user)
			if stale {
				observed = "an older kubelet leaves a finished resize marked as pending, and the next one works once that mark is removed by hand"
			}
			// Another driver's resizer may not keep that status.
			if t.Observe(observed); stale || t.Offers(capability.ReferenceDriver) {
				t.Judge(skewedResizeStatus, stale)
			}
			user.grow(ctx)
			audit(ctx, "Growth under "+stage.Version.Minor, user)
			By("deleting it")
			remove(ctx, user)
		}
	})
