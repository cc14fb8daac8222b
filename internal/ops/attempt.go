package ops

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/kube"
)

var sizeRefusal = regexp.MustCompile(`(?i)code = (OutOfRange|InvalidArgument .*\b(size|capacity)\b)`)

// attempt is a use of something that nobody has claimed for the driver, and that CSI lets it decline.
type attempt struct {
	need capability.Need
	// subject is the claim or the pod whose events would say so, with one of those reasons.
	subject types.UID
	reasons []string
}

func (w *Workspace) attempt(need capability.Need, subject types.UID, reasons ...string) {
	if w.Cluster.Capabilities[need].MayDecline {
		w.attempts = append(w.attempts, attempt{need, subject, reasons})
	}
}

// refusalAmong tells a driver that refuses what nobody has claimed for it from one that does not work.
func (w *Workspace) refusalAmong(warnings []corev1.Event) error {
	for _, tried := range w.attempts {
		for _, event := range warnings {
			if event.InvolvedObject.UID == tried.subject && slices.Contains(tried.reasons, event.Reason) && capability.Row(tried.need).Declined.MatchString(event.Message) {
				return Declined{tried.need, kube.OneLine(event.Message)}
			}
		}
	}
	for _, event := range warnings {
		if w.Cluster.Config.Sizes == (driverconfig.Sizes{}) && event.Reason == "ProvisioningFailed" && sizeRefusal.MatchString(event.Message) {
			return Stopped("The driver refuses the claim's size; set sizes.min and sizes.max in the driver config. It says: " + kube.OneLine(event.Message))
		}
	}
	return nil
}

// Try makes all claims and pods until the returned function's call an attempt at the need. After that call, a refusal
// that they have met no longer ends other waits.
func (w *Workspace) Try(need capability.Need) (end func()) {
	before := len(w.attempts)
	w.trying = need
	return func() { w.trying, w.attempts = "", w.attempts[:before] }
}
