//go:build linux

package annotator

import (
	"context"
	"log/slog"
	"time"

	"github.com/fsnotify/fsnotify"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/claimcheck/claimcheck/driver/internal/store"
)

const pollInterval = 250 * time.Millisecond

// changes receives news of the store.
type changes struct {
	one func(store.ID)
	// unknown means that any volume may have changed.
	unknown func()
}

// watch reports every change from its return until the context ends.
func watch(ctx context.Context, s *store.Store, log *slog.Logger, report changes) {
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		if err = watcher.Add(s.StateDir()); err != nil {
			_ = watcher.Close()
		}
	}
	if err != nil {
		// A few kind clusters are enough to use up a host's inotify instances.
		log.Warn("polling the store, which cannot be watched", "error", err)
		go wait.Until(report.unknown, pollInterval, ctx.Done())
		return
	}
	go func() {
		defer func() { _ = watcher.Close() }()
		for {
			select {
			case <-ctx.Done():
				return
			case event := <-watcher.Events:
				if id, ok := s.IDOfFile(event.Name); ok {
					report.one(id)
				}
			case <-watcher.Errors:
				report.unknown()
			}
		}
	}()
}
