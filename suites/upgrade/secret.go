package upgrade

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

// awaitRefusal waits for an event of the pod, and fails at once if the claim grows instead.
func awaitRefusal(ctx SpecContext, old *tenant, reason string) {
	GinkgoHelper()
	Await(ctx, func(ctx context.Context) (Events, error) {
		if claim, err := old.claim.Get(ctx); err == nil && claim.Status.Capacity.Storage().Cmp(old.volume.Capacity) > 0 {
			return Events{}, StopTrying("The resize should have been refused, and the claim has grown")
		}
		return old.pod.Events(ctx)
	}).Should(HaveEvent(reason, "rpc error"))
}

var _ = Spec("upgrade/node-expand-secret", "A volume from before node-expand secrets cannot grow after them, and then cannot be mounted, until its volume object is made anew with the secret",
	AcrossArrival.Needs(Expansion, NodeExpansion, CheckedExpandSecret).Follows(NodeExpandSecret).See("https://github.com/kubernetes/enhancements/issues/3107").
		RestsOn("The driver config's expandSecret.checkedKey claims that the driver grows a volume only with its secret."),
	func(ctx SpecContext, t *Target) {
		node, login := inside.Worker(ctx).Name, t.ExpandSecret(ctx).Create(ctx)
		class := t.Class(ctx, ClassOptions{GrowsOnlyWith: login, ExpandSecret: login, Change: inside.BindLate})
		By("writing to a volume of a class that names the secret")
		old := &tenant{t: t, kind: "a volume from before", claim: inside.Claim(ctx, t, class, ClaimOptions{})}
		runOn(ctx, node, old)
		quota, larger := old.pod.HasQuota(ctx, old.volume.Capacity), inside.Double(t, old.volume)
		park(ctx, old)

		through(ctx, target.NewKubelet)
		if upTo(ctx, target.OpenGate) {
			t.Remark(fmt.Sprintf("%s has the feature behind its gate, which was switched on in place", advance(ctx).Version.Minor))
		}

		By("growing a new volume of the same class")
		fresh := inside.Claim(ctx, t, class, ClaimOptions{})
		control := t.RunPodOn(ctx, node, fresh)
		fresh.Resize(ctx, larger)
		inside.AwaitGrown(ctx, fresh, control, quota)

		By("trying to give the old volume the secret, and to grow it")
		object := Now(ctx, old.volume.Get)
		Expect(object.Spec.CSI.NodeExpandSecretRef).To(BeNil(), "a volume from before should have no reference to the secret")
		object.Spec.CSI.NodeExpandSecretRef, object.ResourceVersion = &login.SecretReference, ""
		_, refusal := inside.API(ctx).CoreV1().PersistentVolumes().Update(ctx, object, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
		Expect(refusal).To(MatchError(ContainSubstring("immutable")), "the API server should refuse to add the reference")
		runOn(ctx, node, old)
		old.claim.Resize(ctx, larger)
		old.pod.PromptKubelet(ctx)
		awaitRefusal(ctx, old, "VolumeResizeFailed")
		audit(ctx, "Refused growth", old)

		By("replacing its pod")
		drain(ctx, old)
		old.pod = t.StartPod(ctx, PodOptions{Claim: old.claim, Node: node})
		awaitRefusal(ctx, old, "FailedMount")
		Expect(Now(ctx, old.pod.Get).Status.Phase).To(Equal(corev1.PodPending), "the new pod should wait for the resize")
		// An older kubelet first waits out its two minutes for the mount.
		old.pod.StartDeleting(ctx)
		Await(ctx, func(ctx context.Context) (bool, error) {
			_, err := old.pod.Get(ctx)
			return apierrors.IsNotFound(err), nil
		}).WithTimeout(pastMountWait(ctx)).Should(BeTrue(), "the waiting pod should go")
		inside.AwaitDetached(ctx, t, old.volume)

		// With the new size in the object, the new claim would count as grown, and nothing would ever grow the filesystem.
		By("retaining the volume, and making its object anew with the secret and its old size")
		old.volume.SetPolicy(ctx, corev1.PersistentVolumeReclaimRetain)
		old.claim.Delete(ctx)
		old.claim, old.pod = old.volume.RecreateWith(ctx, func(volume *corev1.PersistentVolume) {
			volume.Spec.CSI.NodeExpandSecretRef, volume.Spec.Capacity[corev1.ResourceStorage] = &login.SecretReference, old.volume.Capacity
		}).ClaimByName(ctx), nil
		runOn(ctx, node, old)
		old.claim.Resize(ctx, larger)
		inside.AwaitGrown(ctx, old.claim, old.pod, quota)
		old.expectTree(ctx)
		audit(ctx, "Made anew and grown", old)
		t.Observe("an old volume cannot grow, and then blocks its pod; a new volume object with the secret mends both, and keeps the data")
	})
