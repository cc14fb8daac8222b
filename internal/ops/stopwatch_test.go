package ops

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	volumehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/claimcheck/claimcheck/internal/results"
)

func TestTheStopwatchTimesOnlyTheDriversPart(t *testing.T) {
	meta := func(name, key, provisioner string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: name, UID: types.UID(name), Annotations: map[string]string{key: provisioner}}
	}
	claim := func(name, provisioner string, phase corev1.PersistentVolumeClaimPhase) runtime.Object {
		return &corev1.PersistentVolumeClaim{ObjectMeta: meta(name, volumehelpers.AnnBetaStorageProvisioner, provisioner), Status: corev1.PersistentVolumeClaimStatus{Phase: phase}}
	}
	pod := func(claim string, ready corev1.ConditionStatus) runtime.Object {
		return &corev1.Pod{ObjectMeta: meta("pod of "+claim, "", ""), Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
			Spec: corev1.PodSpec{Volumes: []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}}}}}
	}
	released := func(policy corev1.PersistentVolumeReclaimPolicy) runtime.Object {
		return &corev1.PersistentVolume{ObjectMeta: meta(string(policy), volumehelpers.AnnDynamicallyProvisioned, "acme"),
			Spec: corev1.PersistentVolumeSpec{PersistentVolumeReclaimPolicy: policy}, Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeReleased}}
	}
	s, start := newStopwatch("acme"), time.Now()
	at := func(second time.Duration, kind watch.EventType, objects ...runtime.Object) {
		for _, object := range objects {
			s.take(watch.Event{Type: kind, Object: object}, start.Add(second*time.Second))
		}
	}
	at(0, watch.Added, claim("late", "", corev1.ClaimPending), claim("nfs", "", corev1.ClaimPending))
	at(10, watch.Modified, claim("late", "acme", corev1.ClaimPending), pod("late", corev1.ConditionFalse), pod("nfs", corev1.ConditionFalse))
	at(12, watch.Modified, claim("late", "acme", corev1.ClaimBound), claim("nfs", "", corev1.ClaimBound))
	at(15, watch.Modified, claim("late", "acme", corev1.ClaimBound), pod("late", corev1.ConditionTrue), pod("nfs", corev1.ConditionTrue))
	at(20, watch.Modified, pod("late", corev1.ConditionTrue), released("Delete"), released("Retain"))
	at(23, watch.Deleted, released("Delete"), released("Retain"))
	NewWithT(t).Expect(s.Timings()).To(Equal(results.Timings{Bind: []float64{2}, Start: []float64{5}, Delete: []float64{3}}))
}
