package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

// History follows a claim from one moment on. A watch misses none of the short states that polling would.
// It has to start at that moment, since the API server keeps old versions for only about a minute.
type History struct {
	claim *Claim
	mu    sync.Mutex
	// seen are the claim's versions, oldest first.
	seen   []*corev1.PersistentVolumeClaim
	broken error
}

// History starts following the claim, until ctx ends.
func (c *Claim) History(ctx context.Context) (*History, error) {
	only := metav1.ListOptions{FieldSelector: "metadata.name=" + c.Name}
	// A list's version is the present one, where the claim's own may be too old to watch from.
	start, err := c.w.Claims().List(ctx, only)
	if err != nil {
		return nil, while(err, "reading claim "+c.Name)
	}
	h := &History{claim: c}
	for _, claim := range start.Items {
		h.take(&claim)
	}
	go func() {
		err := follow(ctx, c.w.Claims().Watch, only, start.ResourceVersion, func(change watch.Event) { h.take(change.Object) })
		h.mu.Lock()
		defer h.mu.Unlock()
		h.broken = fmt.Errorf("the watch on claim %s broke off: %w", c.Name, cmp.Or(err, io.EOF))
	}()
	return h, nil
}

func (h *History) take(object runtime.Object) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if claim, ok := object.(*corev1.PersistentVolumeClaim); ok {
		h.seen = append(h.seen, claim)
	}
}

func (h *History) statesUpTo(version string) (states []string, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, claim := range h.seen {
		if state := kube.ClaimState(claim); !slices.Contains(states, state) {
			states = append(states, state)
		}
		if claim.ResourceVersion == version {
			return states, nil
		}
	}
	if h.broken != nil {
		return nil, poll.Hopeless{Err: h.broken}
	}
	return nil, errors.New(strings.Join(states, "\n"))
}

// States lists the distinct states that the claim has been in up to now, in order of their first appearance.
func (h *History) States(ctx context.Context) (states []string, err error) {
	latest, err := h.claim.Get(ctx)
	if err != nil {
		return nil, while(err, "reading claim "+h.claim.Name)
	}
	ctx, cancel := poll.Within(ctx, h.claim.w.Cluster.UsualWait())
	defer cancel()
	if err := poll.Until(ctx, "the history of claim "+h.claim.Name, func() (err error) {
		states, err = h.statesUpTo(latest.ResourceVersion)
		return err
	}); err != nil {
		return nil, Stopped(err.Error())
	}
	return states, nil
}
