package ops

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/tap"
)

// refusalPatience is how long a driver has to keep to a final refusal. Some give such a code to a passing state.
const refusalPatience = 8 * time.Second

// Subjects chooses the calls about the workspace's objects.
func (w *Workspace) Subjects() tap.Subjects {
	return tap.Subjects{IDs: slices.Concat(w.Mentions, slices.Collect(maps.Values(w.Provisioned))), Words: w.Mentions}
}

// deadEnd says why a wait cannot end well, if one of the warnings passes on a refusal that the driver has kept to since the wait began.
// A warning alone cannot show that, since it stays when a later try succeeds. Without the tap, the wait takes its whole time.
func (w *Workspace) deadEnd(ctx context.Context, warnings []corev1.Event, began time.Time) string {
	final := func(event corev1.Event) bool { return tap.QuotesFinalCode(event.Message) }
	if !slices.ContainsFunc(warnings, final) || !w.Cluster.Offers(capability.Tap) {
		return ""
	}
	client, err := tap.Connect(ctx, w.Client, w.Cluster.Nodes.Names())
	if err != nil {
		return ""
	}
	calls, err := client.Related(ctx, tap.Query{Subjects: w.Subjects(), Since: w.Space.Created.Time})
	if err != nil {
		return ""
	}
	// A spec may have mended the cause of earlier refusals.
	calls = slices.DeleteFunc(calls, func(call tap.Call) bool { return call.Began.Before(began) })
	return deadEndAmong(calls, warnings, time.Now().Add(-w.Cluster.Scale.Of(refusalPatience)))
}

func deadEndAmong(calls []tap.Call, warnings []corev1.Event, beganBy time.Time) string {
	for _, end := range tap.DeadEnds(calls) {
		if end.First.Before(beganBy) && slices.ContainsFunc(warnings, func(event corev1.Event) bool {
			return strings.Contains(strings.Join(strings.Fields(event.Message), " "), end.Outcome())
		}) {
			return fmt.Sprintf("The driver has refused the same %s %d times with %s, which by CSI no retry can mend.", end.Method(), end.Tries, end.Code)
		}
	}
	return ""
}

// hindrances are the warnings with one of the reasons that are about the object or, for a pod, about one of its claims.
func hindrances(warnings []corev1.Event, object metav1.Object, reasons []string) []corev1.Event {
	var claims []string
	if pod, isPod := object.(*corev1.Pod); isPod {
		for _, volume := range pod.Spec.Volumes {
			if name := kube.ClaimOf(pod, volume); name != "" {
				claims = append(claims, name)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(warnings), func(event corev1.Event) bool {
		about := event.InvolvedObject
		// The kubelet tells the pod of a failed resize, by the volume's name, which has the claim's UID.
		concerns := about.UID == object.GetUID() || strings.Contains(event.Message, string(object.GetUID())) ||
			about.Kind == "PersistentVolumeClaim" && slices.Contains(claims, about.Name)
		return !concerns || !slices.Contains(reasons, event.Reason)
	})
}
