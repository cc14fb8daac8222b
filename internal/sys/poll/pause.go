package poll

import (
	"context"
	"sync/atomic"
	"time"
)

// Interval is the usual pause, and so how far a wait can lag behind what nothing watches.
const Interval = 600 * time.Millisecond

const (
	// settling lets a burst of changes cost one look.
	settling = 30 * time.Millisecond
	// A look that is slow shows a machine that is short of time, so the next is put off by as much, up to longest.
	longest = 10 * time.Second
)

// changed is closed, and replaced, at each change. One serves a process, which runs one spec at a time.
var changed atomic.Pointer[chan struct{}]

func init() { changed.Store(new(make(chan struct{}))) }

// Wake ends every pause, because a watch has seen a change.
func Wake() { close(*changed.Swap(new(make(chan struct{})))) }

// NextPause is called before a look, so that a change during the look ends the pause after it.
func NextPause() (pause func(context.Context)) {
	change, started := *changed.Load(), time.Now()
	return func(ctx context.Context) {
		usual := time.After(Interval)
		select {
		case <-ctx.Done():
		case <-time.After(min(max(time.Since(started), settling), longest)):
		}
		select {
		case <-ctx.Done():
		case <-usual:
		case <-change:
		}
	}
}
