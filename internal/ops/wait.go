package ops

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

// goal is what a wait is for.
type goal[T any] struct {
	wanted, promise string
	holds           func(T) bool
	// hopeless, if set, ends the wait early.
	hopeless func(T) bool
	describe func(T) string
	// hinderedBy has the reasons of the events that pass on a driver's refusal to do what is awaited.
	hinderedBy []string
	// extra is added to the usual limit.
	extra time.Duration
}

// await looks until the goal holds. A look that fails is repeated, unless it has found the operation Stopped or Declined.
func await[T any](ctx context.Context, w *Workspace, look func(context.Context) (T, error), g goal[T]) (last T, err error) {
	limit := w.Cluster.UsualWait() + g.extra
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
