package disturbance

import (
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/claimcheck/claimcheck/internal/kube"
)

var (
	driversError = regexp.MustCompile(`rpc error: code = \w+ desc = .*`)
	// particular is what tells one volume's error from the same error of another: IDs, counters and sizes.
	particular = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,}|\d+`)
)

// Obstacle is the driver's error behind which a claim or a pod is still stuck, with the names taken out.
// Specs that fail with the same one have not got past the same defect.
func (s Scene) Obstacle(names []string) (obstacle string) {
	stuck, resizing := map[types.UID]bool{}, false
	for _, claim := range s.Claims {
		stuck[claim.UID] = claim.Status.Phase == corev1.ClaimPending
		resizing = resizing || claim.Status.Phase == corev1.ClaimBound && !kube.FinishedResizing(&claim)
	}
	for _, pod := range s.Pods {
		stuck[pod.UID] = pod.Status.Phase == corev1.PodPending
	}
	var latest time.Time
	for _, event := range s.Events {
		said := driversError.FindString(kube.OneLine(event.Message))
		if said != "" && !event.LastTimestamp.Time.Before(latest) && (stuck[event.InvolvedObject.UID] || resizing && event.Reason == "VolumeResizeFailed") {
			latest, obstacle = event.LastTimestamp.Time, event.Reason+": "+said
		}
	}
	for _, name := range names {
		obstacle = strings.ReplaceAll(obstacle, name, "…")
	}
	return particular.ReplaceAllString(obstacle, "…")
}
