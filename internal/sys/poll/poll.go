// Package poll waits for a condition outside a spec, where there is no Gomega.
package poll

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Hopeless ends a wait at once.
type Hopeless struct{ Err error }

func (h Hopeless) Error() string { return h.Err.Error() }

// Until calls check until it passes. If ctx ends first, the error holds what check last said.
func Until(ctx context.Context, what string, check func() error) error {
	var last error
	// The pause is ours rather than the poller's, so that a watch can end it.
	err := wait.PollUntilContextCancel(ctx, time.Millisecond, true, func(ctx context.Context) (bool, error) {
		pause := NextPause(ctx)
		err := check()
		if err == nil || errors.As(err, &Hopeless{}) {
			return true, err
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		pause(ctx)
		return false, nil
	})
	switch {
	case err == nil:
		return nil
	case errors.As(err, &Hopeless{}):
		return fmt.Errorf("waiting for %s: %w", what, err)
	}
	return fmt.Errorf("waiting for %s: %w; last seen: %w", what, context.Cause(ctx), last)
}

// Within is a context that ends after the limit, and says so.
func Within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("timed out after %s", limit))
}
