package target

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/node"
)

// Place is the values that a node has for a driver's topology keys.
type Place map[string]string

// Term selects the nodes in the place.
func (p Place) Term() (term corev1.TopologySelectorTerm) {
	for _, key := range slices.Sorted(maps.Keys(p)) {
		term.MatchLabelExpressions = append(term.MatchLabelExpressions, corev1.TopologySelectorLabelRequirement{Key: key, Values: []string{p[key]}})
	}
	return term
}

// Suits reports whether a provisioned volume's node affinity admits the place. Having none names no place.
func (p Place) Suits(affinity *corev1.VolumeNodeAffinity) bool {
	if affinity == nil || affinity.Required == nil {
		return false
	}
	suits, err := corev1helpers.MatchNodeSelectorTerms(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: p}}, affinity.Required)
	return suits && err == nil
}

// DriverNodes names the nodes on which the driver's volumes can be used.
func (t Target) DriverNodes() []string {
	switch {
	case t.OneNode:
		return t.VolumeNodes[:1]
	case len(t.VolumeNodes) > 0:
		return t.VolumeNodes
	}
	return t.Nodes.Usable().Names()
}

// NodesApart names two of the driver's nodes that are in different places, or none.
func (t Target) NodesApart() []string {
	return t.pair(func(a, b Place) bool { return !maps.Equal(a, b) })
}

// NodesSharingVolumes names two nodes between which a volume can move, or none.
func (t Target) NodesSharingVolumes() []string {
	if !t.Offers(capability.CSI) || t.Offers(capability.SingleNode) {
		return nil
	}
	// The reference driver's volumes are in every zone unless their class says otherwise.
	return t.pair(func(a, b Place) bool { return t.Offers(capability.ReferenceDriver) || maps.Equal(a, b) })
}

func (t Target) pair(suits func(a, b Place) bool) []string {
	nodes := t.DriverNodes()
	for i, first := range nodes {
		for _, second := range nodes[i+1:] {
			if a, b := t.Places[first], t.Places[second]; a != nil && b != nil && suits(a, b) {
				return []string{first, second}
			}
		}
	}
	return nil
}

// Worker is the node for specs that need a particular one with the driver. If it can be, it is one without the control plane.
func (t Target) Worker() node.Node {
	candidates := t.Nodes.Named(t.DriverNodes()...)
	if workers := candidates.With(node.Worker); len(workers) > 0 {
		candidates = workers
	}
	return slices.MaxFunc(candidates, func(a, b node.Node) int { return strings.Compare(a.Name, b.Name) })
}

func (t *Target) inferPlaces(s survey) {
	t.Places = map[string]Place{}
	for _, object := range s.usable {
		registered := s.driverOn(object.Name, t.Class.Provisioner)
		if registered == nil || !allows(t.Class.AllowedTopologies, object.Labels) {
			continue
		}
		t.Places[object.Name] = Place{}
		for _, key := range registered.TopologyKeys {
			t.Places[object.Name][key] = object.Labels[key]
		}
	}
}

// allows reports whether a class's allowedTopologies admit a node.
func allows(terms []corev1.TopologySelectorTerm, labels map[string]string) bool {
	return len(terms) == 0 || slices.ContainsFunc(terms, func(term corev1.TopologySelectorTerm) bool {
		return !slices.ContainsFunc(term.MatchLabelExpressions, func(wanted corev1.TopologySelectorLabelRequirement) bool {
			return !slices.Contains(wanted.Values, labels[wanted.Key])
		})
	})
}

// NodesThatReach names the driver's nodes from which a volume with this node affinity can be used.
// That its volumes stay on one node counts here only if the user has said so.
func (t Target) NodesThatReach(affinity *corev1.VolumeNodeAffinity) (names []string) {
	if t.Config.Workload.Node != "" || t.Capabilities.Claimed(capability.SingleNode) {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(t.Places)) {
		if affinity == nil || t.Places[name].Suits(affinity) {
			names = append(names, name)
		}
	}
	return names
}
