package target

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/node"
)

func TestAPlaceSuitsOnlyAnAffinityThatNamesIt(t *testing.T) {
	in := func(key string, values ...string) corev1.NodeSelectorRequirement {
		return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
	}
	affinity := &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{
		{MatchExpressions: []corev1.NodeSelectorRequirement{in("zone", "a", "b"), in("rack", "1")}},
		{MatchExpressions: []corev1.NodeSelectorRequirement{in("zone", "c")}}}}}
	g := NewWithT(t)
	g.Expect(Place{"zone": "b", "rack": "1"}.Suits(affinity) && Place{"zone": "c", "rack": "2"}.Suits(affinity)).To(BeTrue())
	g.Expect(Place{"zone": "b", "rack": "2"}.Suits(affinity) || Place{"zone": "b"}.Suits(nil)).To(BeFalse())
	affinity.Required.NodeSelectorTerms[1].MatchExpressions[0].Operator = corev1.NodeSelectorOpNotIn
	g.Expect(Place{"zone": "c"}.Suits(affinity)).To(BeFalse())
	g.Expect(Place{"zone": "d"}.Suits(affinity)).To(BeTrue())
}

func TestAnotherDriversVolumesMoveOnlyWithinAPlace(t *testing.T) {
	g, cluster := NewWithT(t), Target{Capabilities: capability.Findings{capability.CSI: {Has: true}}, Places: map[string]Place{"one": {"zone": "a"}, "two": {"zone": "b"}, "three": {"zone": "b"}}}
	cluster.Nodes = node.List{{Name: "one", Usable: true}, {Name: "two", Usable: true}, {Name: "three", Usable: true}}
	g.Expect(cluster.NodesApart()).To(ConsistOf("one", "three"))
	g.Expect(cluster.NodesSharingVolumes()).To(ConsistOf("two", "three"))
	cluster.Nodes = cluster.Nodes[:2]
	g.Expect(cluster.NodesSharingVolumes()).To(BeEmpty())
}

func TestANodesRoleAndVersionAreItsOwn(t *testing.T) {
	read := func(name, label, kubelet string) node.Node {
		return node.Of(corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{label: ""}},
			Status: corev1.NodeStatus{NodeInfo: corev1.NodeSystemInfo{KubeletVersion: kubelet}}}, true)
	}
	cluster := Target{Nodes: node.List{read("a", "other", "v1.23.6"), read("z", "node-role.kubernetes.io/master", "v1.24.3")}}
	g := NewWithT(t)
	g.Expect(cluster.Worker()).To(And(HaveField("Name", "a"), HaveField("Version.Minor", "1.23")))
	g.Expect(cluster.Nodes.With(node.ControlPlane)).To(ConsistOf(HaveField("Version.Minor", "1.24")))
}
