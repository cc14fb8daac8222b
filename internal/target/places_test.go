package target

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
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
}

func TestAnotherDriversVolumesMoveOnlyWithinAPlace(t *testing.T) {
	g, cluster := NewWithT(t), Target{CSI: true, Places: map[string]Place{"one": {"zone": "a"}, "two": {"zone": "b"}, "three": {"zone": "b"}}}
	cluster.Nodes = []string{"one", "two", "three"}
	g.Expect(cluster.NodesApart()).To(ConsistOf("one", "two"))
	g.Expect(cluster.NodesSharingVolumes()).To(ConsistOf("two", "three"))
	cluster.Nodes = cluster.Nodes[:2]
	g.Expect(cluster.NodesSharingVolumes()).To(BeEmpty())
}
