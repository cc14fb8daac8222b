package ops

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/disturbance"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

// startup is an object with the namespace's warnings, because only they say why it does not bind or run.
type startup[T metav1.Object] struct {
	object T
	// absent is set while a controller has yet to create it.
	absent   error
	warnings []corev1.Event
	// deadEnd is set once the tap shows that the wait is in vain.
	deadEnd string
}

func (s startup[T]) String() string {
	state := fmt.Sprint(s.absent)
	if s.absent == nil {
		state = kube.Summarize(s.object)
	}
	if len(s.warnings) > 0 {
		state += "\n" + kube.SummarizeEvents("the namespace that are warnings", s.warnings)
	}
	return strings.TrimSpace(state + "\n" + s.deadEnd)
}

// awaitStartup waits for a claim, a pod or a snapshot, and returns it.
func awaitStartup[T metav1.Object](ctx context.Context, w *Workspace, get func(context.Context) (T, error), g goal[T]) (T, error) {
	var seen startup[T]
	began := time.Now()
	warningsRead := began
	last, err := await(ctx, w, func(ctx context.Context) (_ startup[T], err error) {
		seen.object, err = get(ctx)
		if seen.absent = nil; apierrors.IsNotFound(err) {
			seen.absent, err = err, nil
		}
		// Listing costs more than a get, and the warnings matter only if things go wrong.
		if err == nil && time.Since(warningsRead) > min(w.Cluster.Scale, 1).Of(10*poll.Interval) {
			warningsRead = time.Now()
			events, err := w.Events(ctx, w.Space.Name, "")
			if err != nil {
				return seen, err
			}
			if seen.warnings = standingWarnings(events); seen.absent == nil {
				seen.deadEnd = w.deadEnd(ctx, hindrances(seen.warnings, seen.object, g.hinderedBy), began)
			}
			return seen, w.refusalAmong(seen.warnings)
		}
		return seen, err
	}, goal[startup[T]]{wanted: g.wanted, promise: g.promise, extra: g.extra, describe: startup[T].String,
		holds: func(s startup[T]) bool { return s.absent == nil && g.holds(s.object) },
		hopeless: func(s startup[T]) bool {
			if s.absent != nil {
				return disturbance.Denial(s.warnings) != ""
			}
			return s.deadEnd != "" || g.hopeless != nil && g.hopeless(s.object)
		}})
	return last.object, err
}

// Events lists those that a field selector chooses, oldest first.
func (w *Workspace) Events(ctx context.Context, namespace, selector string) ([]corev1.Event, error) {
	found, err := w.Client.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: selector})
	if err != nil {
		return nil, err
	}
	// Timestamps have whole seconds, but a name ends in the nanoseconds.
	slices.SortFunc(found.Items, func(a, b corev1.Event) int { return strings.Compare(a.Name, b.Name) })
	return found.Items, nil
}

// standingWarnings leaves out the scheduler's complaints about a pod that it has placed since. They would point at the wrong cause.
func standingWarnings(events []corev1.Event) []corev1.Event {
	return slices.DeleteFunc(slices.Clone(events), func(event corev1.Event) bool {
		return event.Type != corev1.EventTypeWarning || event.Reason == "FailedScheduling" && slices.ContainsFunc(events, func(other corev1.Event) bool {
			return other.Reason == "Scheduled" && other.InvolvedObject.UID == event.InvolvedObject.UID
		})
	})
}
