package kube

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

func TestAClaimsStateLeavesOutWhetherItIsUnused(t *testing.T) {
	claim := &corev1.PersistentVolumeClaim{Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, Conditions: []corev1.PersistentVolumeClaimCondition{
		{Type: corev1.PersistentVolumeClaimUnused, Status: corev1.ConditionFalse}, {Type: corev1.PersistentVolumeClaimResizing, Status: corev1.ConditionTrue}}}}
	NewWithT(t).Expect(ClaimState(claim)).To(Equal("Bound with 0 of 0, Resizing"))
}
