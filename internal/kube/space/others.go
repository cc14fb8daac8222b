package space

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Others selects the objects that belong to no space.
func Others() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: ownerLabel, Operator: metav1.LabelSelectorOpDoesNotExist}}}
}
