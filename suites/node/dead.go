package node

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var outOfService = corev1.Taint{Key: corev1.TaintNodeOutOfService, Value: "nodeshutdown", Effect: corev1.TaintEffectNoExecute}

func setOutOfService(ctx context.Context, name string, tainted bool) error {
	nodes := inside.API(ctx).CoreV1().Nodes()
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := nodes.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.MatchTaint(&outOfService) }); tainted {
			node.Spec.Taints = append(node.Spec.Taints, outOfService)
		}
		_, err = nodes.Update(ctx, node, metav1.UpdateOptions{})
		return err
	})
}

func takesPods(ctx context.Context, name string) func(context.Context) (bool, error) {
	nodes := inside.API(ctx).CoreV1().Nodes()
	return func(ctx context.Context) (bool, error) {
		node, err := nodes.Get(ctx, name, metav1.GetOptions{})
		return err == nil && kube.TakesPods(*node), err
	}
}

// prefer outweighs all else that the scheduler looks at, and still lets a pod go elsewhere.
func prefer(node string) func(*appsv1.StatefulSetSpec) {
	return func(set *appsv1.StatefulSetSpec) {
		set.Template.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{
			Weight: 100, Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}}}}}}}
	}
}

var _ = Spec("node/out-of-service", "A dead node's StatefulSet pod stays until the node has the out-of-service taint, and then moves with its data",
	NodeFailure.Needs(capability.MovableVolumes).BestInProfile(inside.OneZone).OnlyWith(Feature(versions.OutOfService)).
		See("https://github.com/kubernetes/enhancements/issues/2268").
		RestsOn("Kubernetes detaches the volumes of a node that is out of service, with no call on that node, and promises their data to the next one."),
	func(ctx SpecContext, t *Target) {
		node := mortal(ctx, t)
		By("writing in a StatefulSet's pod")
		set := t.StatefulSetWith(ctx, inside.ClassForPinnedPods(ctx, t), inside.Size(t), prefer(node.Name))
		pod := set.Pod(ctx)
		Expect(pod.Node).To(Equal(node.Name), "the pod should start on the node that it prefers")
		tree, volume := pod.WriteTree(ctx), pod.Claim(ctx).Volume(ctx)
		attached := Now(ctx, volume.Attachments)

		// The next spec must not find the node on its way back.
		DeferCleanup(func() {
			Await(context.WithoutCancel(ctx), takesPods(ctx, node.Name)).Should(BeTrue(), "the node should come back")
		})
		cutPower(ctx, node)
		By("waiting until the control plane gives the node up")
		Await(ctx, takesPods(ctx, node.Name)).Should(BeFalse(), "a dead node should become NotReady")
		Expect(Now(ctx, pod.Get)).To(HaveField("UID", pod.UID), "without the taint, the pod should stay")
		Expect(Now(ctx, volume.Attachments)).To(HaveLen(len(attached)), "without the taint, the volume should stay attached")

		By("tainting the node")
		DeferCleanup(func() error { return setOutOfService(context.WithoutCancel(ctx), node.Name, false) })
		node.Must(setOutOfService(ctx, node.Name, true))
		pod.MayBePreempted()
		pod.AwaitGone(ctx)
		moved := set.Pod(ctx)
		Expect(moved.Node).NotTo(Equal(node.Name))
		moved.ExpectTree(ctx, tree, "the pod should take its data to the other node")
		moved.WriteTree(ctx)
		if len(attached) > 0 {
			Await(ctx, volume.Attachments).Should(BeAttachedTo(moved.Node))
		}
		t.Observe("the pod stays until the node is tainted, and then moves with its data")
	})
