package poll

import (
	"context"
	"sync/atomic"
	"time"
)

// Interval is the longest pause, and so the most by which a wait can lag behind what nothing watches.
const Interval = 600 * time.Millisecond

// settling lets a burst of changes cost one look.
const settling = 30 * time.Millisecond

// changed is closed, and replaced, at each change. One serves a process, which runs one spec at a time.
var changed atomic.Pointer[chan struct{}]

func init() { changed.Store(new(make(chan struct{}))) }

// Wake ends every pause, because a watch has seen a change.
func Wake() { close(*changed.Swap(new(make(chan struct{})))) }

// NextPause is called before a look, so that a change during the look ends the pause after it.
func NextPause() (pause func(context.Context)) {
	change := *changed.Load()
	return func(ctx context.Context) {
		select {
		case <-ctx.Done():
		case <-time.After(Interval):
		case <-change:
			time.Sleep(settling)
		}
	}
}
