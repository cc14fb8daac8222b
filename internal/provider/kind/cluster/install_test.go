package cluster

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func TestOnlyTheControlPlanesTaintIsTakenOffANode(t *testing.T) {
	for key, then := range map[string]OmegaMatcher{"node-role.kubernetes.io/master": Succeed(), corev1.TaintNodeDiskPressure: HaveOccurred()} {
		g, b := NewWithT(t), boot{client: &kube.Client{Interface: fake.NewSimpleClientset(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a"},
			Spec:   corev1.NodeSpec{Taints: []corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoSchedule}}},
			Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}}})}}
		g.Expect(b.openToPods(t.Context(), "a")).To(testkit.FailSaying("has the taint " + key))
		g.Expect(b.openToPods(t.Context(), "a")).To(then, key)
	}
}
