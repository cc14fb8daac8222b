package space

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/cache"
	"github.com/claimcheck/claimcheck/internal/presence"
)

const (
	heartbeatAnnotation = "claimcheck.io/heartbeat"
	heartbeat           = 3 * time.Second
	// Silence is how long a space of another machine has to go without a heartbeat to count as abandoned.
	Silence = 30 * time.Second
)

// markPath is empty for a user with no cache folder, who then relies on the heartbeat.
func (s *Space) markPath() string {
	dir, err := cache.Default()
	if err != nil {
		return ""
	}
	return dir.Path("spaces", s.Name)
}

// KeepAlive shows that the space is in use until stop is called: to this machine by a lock, and in a shared cluster to others by a heartbeat.
func (s *Space) KeepAlive(ctx context.Context, shared bool) (stop func()) {
	if path := s.markPath(); path != "" {
		_ = presence.Mark(path)
	}
	ctx, stop = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for shared {
			select {
			case <-ctx.Done():
				return
			case now := <-time.After(heartbeat):
				_ = s.annotate(ctx, heartbeatAnnotation, now.UTC().Format(time.RFC3339))
			}
		}
	}()
	return stop
}

// Forget drops this machine's mark of a space that has gone, or that goes with its cluster.
func (s *Space) Forget() { presence.Unmark(s.markPath()) }

// Listen settles the state of the spaces that other machines made. It watches
// for a change of heartbeat rather than reading its time, as clocks may differ.
func Listen(ctx context.Context, spaces []Found, silence time.Duration) error {
	for deadline := time.Now().Add(silence); ; {
		undecided, lastChance := false, time.Now().After(deadline)
		for i, found := range spaces {
			if found.State != presence.Unmarked {
				continue
			}
			namespace, err := found.client.CoreV1().Namespaces().Get(ctx, found.Name, metav1.GetOptions{})
			switch {
			case ignoreGone(err) != nil:
				return err
			case err != nil || namespace.Annotations[heartbeatAnnotation] != found.beat:
				spaces[i].State = presence.Alive
			case lastChance:
				spaces[i].State = presence.Dead
			default:
				undecided = true
			}
		}
		if !undecided {
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(min(time.Second, silence)):
		}
	}
}
