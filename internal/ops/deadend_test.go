package ops

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/claimcheck/claimcheck/internal/tap"
)

func TestADeadEndHasToLastAndToBeWhatTheWarningSays(t *testing.T) {
	g, first := NewWithT(t), time.Unix(100, 0)
	call := tap.Call{Began: first, FullMethod: "/csi.v1.Node/NodeStageVolume", Code: "InvalidArgument", Message: "no such\noption"}
	calls, told := []tap.Call{call, call}, []corev1.Event{{Message: "MountDevice failed: rpc error: code = InvalidArgument desc = no such\noption"}}
	g.Expect(deadEndAmong(calls, told, first.Add(time.Second))).To(ContainSubstring("the same NodeStageVolume 2 times with InvalidArgument"))
	g.Expect(deadEndAmong(calls, told, first.Add(-time.Second))).To(BeEmpty())
	g.Expect(deadEndAmong(calls, []corev1.Event{{Message: "rpc error: code = InvalidArgument desc = too small"}}, first.Add(time.Second))).To(BeEmpty())
}

func TestAPodIsHinderedOnlyByItsOwnVolumes(t *testing.T) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "pod", UID: "pod-uid"}, Spec: corev1.PodSpec{Volumes: []corev1.Volume{
		{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "mine"}}},
		{Name: "scratch", VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{}}}}}}
	ofClaim := func(name string) corev1.Event {
		return corev1.Event{Reason: "ProvisioningFailed", InvolvedObject: corev1.ObjectReference{Kind: "PersistentVolumeClaim", Name: name}}
	}
	own := []corev1.Event{ofClaim("mine"), ofClaim("pod-scratch"), event("FailedMount", "pod-uid")}
	others := []corev1.Event{ofClaim("refused"), event("FailedMount", "other-uid"), event("VolumeResizeFailed", "pod-uid")}
	NewWithT(t).Expect(hindrances(append(others, own...), pod, []string{"ProvisioningFailed", "FailedMount"})).To(Equal(own))
}

func TestTheSchedulersWarningEndsWithThePodsPlacement(t *testing.T) {
	scheduled := event("Scheduled", "placed")
	scheduled.Type = corev1.EventTypeNormal
	standing := []corev1.Event{event("FailedMount", "placed"), event("FailedScheduling", "waiting")}
	NewWithT(t).Expect(standingWarnings(append([]corev1.Event{event("FailedScheduling", "placed"), scheduled}, standing...))).To(Equal(standing))
}

func event(reason string, about types.UID) corev1.Event {
	return corev1.Event{Type: corev1.EventTypeWarning, Reason: reason, InvolvedObject: corev1.ObjectReference{UID: about}}
}
