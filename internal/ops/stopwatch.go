package ops

import (
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	volumehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/results"
)

// Stopwatch takes its times from the watches, so they do not depend on when a spec happens to look.
type Stopwatch struct {
	driver string

	mu sync.Mutex
	// began has the start of each object's operation, and the zero time once that has been counted.
	began map[types.UID]time.Time
	// claims names those that the driver has been asked to provision.
	claims  map[string]bool
	timings results.Timings
}

func newStopwatch(driver string) *Stopwatch {
	return &Stopwatch{driver: driver, began: map[types.UID]time.Time{}, claims: map[string]bool{}}
}

// Timings are those of the operations that have ended.
func (s *Stopwatch) Timings() results.Timings {
	s.mu.Lock()
	defer s.mu.Unlock()
	return results.Timings{Bind: slices.Clone(s.timings.Bind), Start: slices.Clone(s.timings.Start), Delete: slices.Clone(s.timings.Delete)}
}

func (s *Stopwatch) take(change watch.Event, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	lap := func(uid types.UID, begun, ended bool, into *[]float64) {
		switch began, known := s.began[uid]; {
		case !known && begun && !ended:
			s.began[uid] = now
		case ended && !began.IsZero():
			*into, s.began[uid] = append(*into, float64(now.Sub(began).Milliseconds())/1000), time.Time{}
		}
	}
	switch object := change.Object.(type) {
	case *corev1.PersistentVolumeClaim:
		// The binder names the provisioner once the claim's turn has come, which for some is only at their first pod.
		asked := object.Annotations[volumehelpers.AnnStorageProvisioner] == s.driver || object.Annotations[volumehelpers.AnnBetaStorageProvisioner] == s.driver
		s.claims[object.Name] = asked
		lap(object.UID, asked && object.Spec.VolumeName == "", object.Status.Phase == corev1.ClaimBound, &s.timings.Bind)
	case *corev1.Pod:
		usesDriver := slices.ContainsFunc(object.Spec.Volumes, func(volume corev1.Volume) bool {
			return volume.PersistentVolumeClaim != nil && s.claims[volume.PersistentVolumeClaim.ClaimName]
		})
		lap(object.UID, true, usesDriver && kube.PodReady(object), &s.timings.Start)
	case *corev1.PersistentVolume:
		doomed := object.Annotations[volumehelpers.AnnDynamicallyProvisioned] == s.driver && object.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete
		lap(object.UID, doomed && object.Status.Phase == corev1.VolumeReleased, doomed && change.Type == watch.Deleted, &s.timings.Delete)
	}
}
