// Package disturbance is the one place that decides whether a spec's failure may be its environment's, and so says nothing about storage.
package disturbance

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/engine"
)

const (
	// longestStall is far beyond what a busy machine or API server takes.
	longestStall = 15 * time.Second
	// longestOutage is ridden out. It leaves a wait of two minutes a little time.
	longestOutage = 90 * time.Second
	// mostCauses keeps a long outage from filling a report.
	mostCauses = 5
)

// Log is what has disturbed one spec.
type Log struct {
	stall, outage time.Duration

	mu     sync.Mutex
	causes []string
	// downSince is zero while the API server answers, and lastDown is when it last did not.
	downSince, lastDown time.Time
	// forgiven is when the last planned disturbance ended.
	forgiven time.Time
}

// current serves the whole process, which runs one spec at a time.
var current atomic.Pointer[Log]

// Begin starts a spec's log, which lasts until ctx ends. stretch lengthens its limits.
func Begin(ctx context.Context, stretch func(time.Duration) time.Duration) *Log {
	log := &Log{stall: stretch(longestStall), outage: stretch(longestOutage)}
	current.Store(log)
	go log.watchOwnClock(ctx)
	return log
}

// Connect is kube.Connect for the running spec, whose log gets what the client sees.
func Connect(kubeconfig, contextName string) (*kube.Client, error) {
	return current.Load().Connect(kubeconfig, contextName)
}

// Connect is for a process that keeps several logs at once.
func (l *Log) Connect(kubeconfig, contextName string) (*kube.Client, error) {
	return kube.Connect(kubeconfig, contextName, l.observe)
}

// Note adds a cause to the running spec's log.
func Note(cause string) { current.Load().note(cause) }

// Forgive clears the running spec's log after a disturbance that the spec has asked for, such as an upgrade.
func Forgive() {
	l := current.Load()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.causes, l.forgiven = nil, time.Now()
}

// NoteError is Note if an error that is about to fail the spec is a refusal, an expired login or a lost connection.
func NoteError(err error) { current.Load().NoteError(err) }

// NoteError is for a process that keeps several logs at once.
func (l *Log) NoteError(err error) {
	unreached := errors.As(err, new(*url.Error)) && !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, context.Canceled)
	if unreached || engine.Refused(err) || errors.Is(err, kube.ErrStreamLost) || errors.Is(err, driverconfig.ErrListing) ||
		apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsTooManyRequests(err) {
		l.note(err.Error())
	}
}

func (l *Log) note(cause string) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.causes) < mostCauses && !slices.Contains(l.causes, cause) {
		l.causes = append(l.causes, cause)
	}
}

// Causes lists what was seen while the spec ran, and what the scene shows. With none, a failure is the storage's.
func (l *Log) Causes(scene Scene) []string {
	l.mu.Lock()
	if l.forgiven.After(scene.Began) {
		scene.Began = l.forgiven
	}
	l.mu.Unlock()
	for _, sign := range scene.signs() {
		l.note(sign)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.causes)
}

// watchOwnClock notices a process or a machine that was suspended, whose waits then run out through no fault of the cluster's.
func (l *Log) watchOwnClock(ctx context.Context) {
	for {
		// By the wall clock, which alone goes on while a machine sleeps.
		before := time.Now().Round(0)
		select {
		case <-ctx.Done():
			return
		case <-time.After(100 * time.Millisecond):
		}
		if gap := time.Since(before); gap > l.stall {
			l.note(fmt.Sprintf("claimcheck itself was suspended for %s", gap.Round(time.Second)))
		}
	}
}
