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

// signal is closed, and replaced, at each change.
type signal struct{ atomic.Pointer[chan struct{}] }

func newSignal() *signal {
	var s signal
	s.Store(new(make(chan struct{})))
	return &s
}

// ofProcess serves a process that runs one spec at a time.
var ofProcess = newSignal()

type signalKey struct{}

// Apart is for one of several jobs in a process. Its changes end its own pauses, and no other's.
func Apart(ctx context.Context) context.Context {
	return context.WithValue(ctx, signalKey{}, newSignal())
}

func signalOf(ctx context.Context) *signal {
	if own, found := ctx.Value(signalKey{}).(*signal); found {
		return own
	}
	return ofProcess
}

// Wake ends the pauses, because a watch has seen a change.
func Wake(ctx context.Context) { close(*signalOf(ctx).Swap(new(make(chan struct{})))) }

// NextPause is called before a look, so that a change during the look ends the pause after it.
func NextPause(ctx context.Context) (pause func(context.Context)) {
	change, started := *signalOf(ctx).Load(), time.Now()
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
