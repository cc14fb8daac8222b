package space

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/claimcheck/claimcheck/internal/kube"
)

// TrialClass names the class with which a space finds out whether the target's volumes are new ones.
func (s *Space) TrialClass() string { return s.Name + trialSuffix }

const trialSuffix = "-trial"

// OnTrial reports whether a volume's storage may be somebody else's. Only a trial that it has passed gives it the policy Delete.
func OnTrial(volume *corev1.PersistentVolume) bool {
	return strings.HasSuffix(volume.Spec.StorageClassName, trialSuffix) && volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete
}

// KeptStorage tells a user of the storage that stays when a volume on trial is removed.
func KeptStorage(volume *corev1.PersistentVolume) string {
	return fmt.Sprintf("%s stays in the backend, since nothing has shown that it is claimcheck's alone", kube.Storage(volume))
}
