// Package worker runs the loop that the driver's Kubernetes controllers share.
package worker

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
)

// Queue holds the names of objects that need a look.
type Queue = workqueue.TypedRateLimitingInterface[string]

// NewQueue retries soon, because a spec is waiting.
func NewQueue() Queue {
	return workqueue.NewTypedRateLimitingQueue(
		workqueue.NewTypedItemExponentialFailureRateLimiter[string](50*time.Millisecond, 2*time.Second))
}

// Run calls reconcile on queued names, again after each error, until the context ends.
func Run(ctx context.Context, queue Queue, log *slog.Logger, reconcile func(ctx context.Context, name string) error) {
	const (
		workers = 8
		timeout = 2 * time.Minute
	)
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for {
				name, stopped := queue.Get()
				if stopped {
					return
				}
				attempt, cancel := context.WithTimeout(ctx, timeout)
				if err := reconcile(attempt, name); err != nil && ctx.Err() == nil {
					log.Warn("will retry", "name", name, "error", err)
					queue.AddRateLimited(name)
				} else {
					queue.Forget(name)
				}
				cancel()
				queue.Done(name)
			}
		})
	}
	<-ctx.Done()
	queue.ShutDown()
	running.Wait()
}
