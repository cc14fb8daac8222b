package ops

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"k8s.io/klog/v2"

	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

type watchFunc = func(context.Context, metav1.ListOptions) (watch.Interface, error)

// follow passes on each change after a version, until ctx ends. A watch that breaks off is taken up where it was.
// It returns why it had to give up, as when the API server no longer has that version.
func follow(ctx context.Context, start watchFunc, selection metav1.ListOptions, version string, take func(watch.Event)) error {
	// Its retries would be logged to the terminal.
	watcher, err := watchtools.NewRetryWatcherWithContext(klog.NewContext(ctx, klog.Logger{}), version, &toolscache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector, options.FieldSelector = selection.LabelSelector, selection.FieldSelector
			return start(ctx, options)
		}})
	if err != nil {
		return err
	}
	defer watcher.Stop()
	for change := range watcher.ResultChan() {
		if change.Type == watch.Error {
			return apierrors.FromObject(change.Object)
		}
		take(change)
	}
	return context.Cause(ctx)
}

// wakeOnChanges makes waits look again as soon as one of the workspace's pods, claims or volumes changes after a version.
// A watch that is refused costs only time, since waits also poll.
func (w *Workspace) wakeOnChanges(ctx context.Context, version string) {
	for _, start := range []watchFunc{w.Pods().Watch, w.Claims().Watch, w.Volumes().Watch} {
		go func() {
			_ = follow(ctx, start, w.Space.Owned(), version, func(change watch.Event) {
				w.Stopwatch.take(change, time.Now())
				poll.Wake(ctx)
			})
		}()
	}
}
