package space

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/cache"
	"github.com/claimcheck/claimcheck/internal/sys/presence"
)

const (
	heartbeatAnnotation = "claimcheck.io/heartbeat"
	reclaimedAnnotation = "claimcheck.io/reclaimed"
	heartbeat           = 10 * time.Second
	// Silence is how long a space of another machine has to go without a heartbeat to count as abandoned.
	// It is a spec's whole time, so a run that wakes after it has no result to lose.
	Silence = 10 * time.Minute
	// ShortestSilence is the least that tells a dead run from one between two heartbeats.
	ShortestSilence = 3 * heartbeat
)

// ErrLost means that something other than its run has begun to remove a space.
var ErrLost = errors.New("the spec's namespace was taken from it, by `claimcheck clean` or by hand")

// markPath is empty for a user with no cache folder, who then relies on the heartbeat.
func (s *Space) markPath() string {
	dir, err := cache.Default()
	if err != nil {
		return ""
	}
	return dir.Path("spaces", s.Name)
}

// Mark shows this machine, by a lock, that the space is in use.
func (s *Space) Mark() {
	if path := s.markPath(); path != "" {
		_ = presence.Mark(path)
	}
}

// Forget drops this machine's mark of a space that has gone, or that goes with its cluster.
func (s *Space) Forget() { presence.Unmark(s.markPath()) }

// Now is the time by the cluster's clock.
func (s *Space) Now() time.Time { return time.Now().Round(0).Add(s.clockAhead) }

// Beat shows other machines that the space is in use, until ctx ends.
func (s *Space) Beat(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(heartbeat):
			_ = s.annotate(ctx, heartbeatAnnotation, s.Now().UTC().Format(time.RFC3339))
		}
	}
}

// CheckHeld returns ErrLost unless the space is still its run's.
func (s *Space) CheckHeld(ctx context.Context) error {
	if s.givenUp {
		return nil
	}
	namespace, err := s.namespace(ctx)
	if err == nil && (namespace == nil || namespace.DeletionTimestamp != nil || namespace.Annotations[reclaimedAnnotation] != "") {
		return ErrLost
	}
	return err
}

// GiveUp deletes the namespace for its own spec, which has not lost the space by that.
func (s *Space) GiveUp(ctx context.Context) error {
	if err := s.CheckHeld(ctx); err != nil {
		return err
	}
	s.givenUp = true
	return s.client.CoreV1().Namespaces().Delete(ctx, s.Name, Exactly(s.UID))
}

// Reclaim comes before the removal of another run's space, so that the run can tell what happened if it wakes.
func (f Found) Reclaim(ctx context.Context) error {
	namespace, err := f.namespace(ctx)
	if namespace == nil {
		return err
	}
	if f.State == presence.Unmarked && lastHeard(namespace).After(f.heard) {
		return fmt.Errorf("the run that uses namespace %s has woken, so it is left alone", f.Name)
	}
	return ignoreGone(f.annotate(ctx, reclaimedAnnotation, "true"))
}

func lastHeard(namespace *corev1.Namespace) time.Time {
	if beat, err := time.Parse(time.RFC3339, namespace.Annotations[heartbeatAnnotation]); err == nil && beat.After(namespace.CreationTimestamp.Time) {
		return beat
	}
	return namespace.CreationTimestamp.Time
}

// clusterTime is the time that the API server gives an object in a dry run. This machine's clock may differ.
func clusterTime(ctx context.Context, client *kube.Client) (time.Time, error) {
	s := New(client, "clock")
	namespace, err := client.CoreV1().Namespaces().Create(ctx, s.manifest(), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		return time.Time{}, fmt.Errorf("asking the cluster for its time, with a dry run: %w", err)
	}
	return namespace.CreationTimestamp.Time, nil
}
