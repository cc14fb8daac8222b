package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/claimcheck/claimcheck/internal/config"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/disturbance"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

// goal is what a wait is for.
type goal[T any] struct {
	wanted, promise string
	holds           func(T) bool
	// hopeless, if set, ends the wait early.
	hopeless func(T) bool
	describe func(T) string
	// extra is added to the usual limit.
	extra time.Duration
}

// await looks until the goal holds. A look that fails is repeated, unless it has found the operation Stopped or Declined.
func await[T any](ctx context.Context, w *Workspace, look func(context.Context) (T, error), g goal[T]) (last T, err error) {
	limit := w.Cluster.Scale.Of(config.UsualWait) + g.extra
	// The looks get ctx itself, so that the limit cannot spoil the last one.
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	unmet := Unmet{Promise: g.promise, Awaited: g.wanted, Ending: fmt.Sprintf("Timed out after %s.", limit)}
	if poll.Until(limited, g.wanted, func() error {
		switch last, unmet.Err = look(ctx); {
		case isFinal(unmet.Err):
			return poll.Hopeless{Err: unmet.Err}
		case unmet.Err != nil:
			return unmet.Err
		case g.holds(last):
			return nil
		case g.hopeless != nil && g.hopeless(last):
			unmet.Ending = "It can no longer happen."
			return poll.Hopeless{Err: unmet}
		}
		return unmet
	}) == nil {
		return last, nil
	}
	switch {
	case isFinal(unmet.Err):
		return last, unmet.Err
	case unmet.Err != nil:
		unmet.LastSeen = unmet.Err.Error()
	default:
		unmet.LastSeen = g.describe(last)
	}
	if ctx.Err() != nil {
		unmet.Ending = fmt.Sprintf("The wait was ended: %v.", context.Cause(ctx))
	}
	return last, unmet
}

func isFinal(err error) bool { return errors.As(err, new(Stopped)) || errors.As(err, new(Declined)) }

// awaitGone waits until get finds nothing, or another object than the one with that UID.
func awaitGone[T metav1.Object](ctx context.Context, w *Workspace, uid types.UID, get func(context.Context) (T, error)) error {
	_, err := await(ctx, w, func(ctx context.Context) (string, error) {
		value, err := get(ctx)
		if apierrors.IsNotFound(err) || err == nil && value.GetUID() != uid {
			return "", nil
		} else if err != nil {
			return "", err
		}
		return kube.Summarize(value), nil
	}, goal[string]{wanted: "all of it to be gone", promise: promiseGone, holds: func(left string) bool { return left == "" }, describe: func(left string) string { return left }})
	return err
}

// startup is an object with the namespace's warnings, because only they say why it does not bind or run.
type startup[T metav1.Object] struct {
	object T
	// absent is set while a controller has yet to create it.
	absent   error
	warnings []corev1.Event
}

func (s startup[T]) String() string {
	state := fmt.Sprint(s.absent)
	if s.absent == nil {
		state = kube.Summarize(s.object)
	}
	if len(s.warnings) == 0 {
		return state
	}
	return state + "\n" + kube.SummarizeEvents("the namespace that are warnings", s.warnings)
}

// awaitStartup waits for a claim, a pod or a snapshot, and returns it.
func awaitStartup[T metav1.Object](ctx context.Context, w *Workspace, get func(context.Context) (T, error), g goal[T]) (T, error) {
	var seen startup[T]
	warningsRead := time.Now()
	last, err := await(ctx, w, func(ctx context.Context) (_ startup[T], err error) {
		seen.object, err = get(ctx)
		if seen.absent = nil; apierrors.IsNotFound(err) {
			seen.absent, err = err, nil
		}
		// Listing costs more than a get, and the warnings matter only if things go wrong.
		if err == nil && time.Since(warningsRead) > min(w.Cluster.Scale, 1).Of(10*poll.Interval) {
			warningsRead = time.Now()
			if seen.warnings, err = w.Events(ctx, w.Space.Name, "type=Warning"); err == nil {
				err = w.refusalAmong(seen.warnings)
			}
		}
		return seen, err
	}, goal[startup[T]]{wanted: g.wanted, promise: g.promise, extra: g.extra, describe: startup[T].String,
		holds: func(s startup[T]) bool { return s.absent == nil && g.holds(s.object) },
		hopeless: func(s startup[T]) bool {
			if s.absent != nil {
				return disturbance.Denial(s.warnings) != ""
			}
			return g.hopeless != nil && g.hopeless(s.object)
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
