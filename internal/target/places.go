package target

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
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

// Suits reports whether a provisioned volume's node affinity names the place. Having none names no place.
func (p Place) Suits(affinity *corev1.VolumeNodeAffinity) bool {
	return affinity != nil && affinity.Required != nil && slices.ContainsFunc(affinity.Required.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool {
		return !slices.ContainsFunc(term.MatchExpressions, func(wanted corev1.NodeSelectorRequirement) bool {
			return !slices.Contains(wanted.Values, p[wanted.Key])
		})
	})
}

// DriverNodes names the nodes on which the driver's volumes can be used.
func (t Target) DriverNodes() []string {
	switch {
	case t.OneNode:
		return t.VolumeNodes[:1]
	case len(t.VolumeNodes) > 0:
		return t.VolumeNodes
	}
	return t.Nodes
}

// NodesApart names two of the driver's nodes that are in different places, or none.
func (t Target) NodesApart() []string {
	return t.pair(func(a, b Place) bool { return !maps.Equal(a, b) })
}

// NodesSharingVolumes names two nodes between which a volume can move, or none.
func (t Target) NodesSharingVolumes() []string {
	if !t.CSI || t.SingleNode {
		return nil
	}
	// The reference driver's volumes are in every zone unless their class says otherwise.
	return t.pair(func(a, b Place) bool { return t.IsFullReference() || maps.Equal(a, b) })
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

// IsFullReference reports whether the driver is the reference driver as claimcheck installs it.
func (t Target) IsFullReference() bool { return t.Inspection && t.FullReference }

// LastDriverNode is the node for specs that need a particular one. In claimcheck's clusters it is the worker.
func (t Target) LastDriverNode() string { return slices.Max(t.DriverNodes()) }

func (t *Target) inferPlaces(s survey) {
	t.Places = map[string]Place{}
	for _, node := range s.nodes {
		registered := s.driverOn(node.Name, t.Class.Provisioner)
		if registered == nil || !allows(t.Class.AllowedTopologies, node.Labels) {
			continue
		}
		t.Places[node.Name] = Place{}
		for _, key := range registered.TopologyKeys {
			t.Places[node.Name][key] = node.Labels[key]
		}
		if limit := registered.Allocatable; limit != nil && limit.Count != nil && node.Name == t.LastDriverNode() {
			t.VolumeLimit = int(*limit.Count)
		}
	}
}

func allows(terms []corev1.TopologySelectorTerm, labels map[string]string) bool {
	return len(terms) == 0 || slices.ContainsFunc(terms, func(term corev1.TopologySelectorTerm) bool {
		return !slices.ContainsFunc(term.MatchLabelExpressions, func(wanted corev1.TopologySelectorLabelRequirement) bool {
			return !slices.Contains(wanted.Values, labels[wanted.Key])
		})
	})
}
