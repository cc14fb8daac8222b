package ops

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/kube/disturbance"
)

// Scene reads what may explain a failure in the workspace, other than storage.
func (w *Workspace) Scene(ctx context.Context) (disturbance.Scene, error) {
	all := metav1.ListOptions{}
	events, eventsErr := w.Client.CoreV1().Events(w.Space.Name).List(ctx, all)
	pods, podsErr := w.Pods().List(ctx, all)
	claims, claimsErr := w.Claims().List(ctx, all)
	nodes, nodesErr := w.Client.CoreV1().Nodes().List(ctx, all)
	if err := errors.Join(eventsErr, podsErr, claimsErr, nodesErr); err != nil {
		return disturbance.Scene{}, err
	}
	usable := w.Cluster.Nodes.Usable().Names()
	var faults []string
	for _, stuck := range w.stuckUnmounts(ctx) {
		faults = append(faults, stuck.String())
	}
	return disturbance.Scene{Faults: faults, Began: w.Space.Created.Time, Now: w.Space.Now(), Events: events.Items, Pods: pods.Items, Claims: claims.Items, Kept: w.Kept, Yielded: w.Yielded,
		Nodes: slices.DeleteFunc(nodes.Items, func(each corev1.Node) bool { return !slices.Contains(usable, each.Name) })}, nil
}
