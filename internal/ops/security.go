package ops

import (
	"cmp"
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/sys/poll"
)

// The Pod Security levels below restricted.
const Baseline, Privileged = "baseline", "privileged"

// Admit lowers the namespace's Pod Security level, and never raises it again.
func (w *Workspace) Admit(ctx context.Context, level, why string) error {
	if w.level == Privileged || w.level == level {
		return nil
	}
	w.level = level
	return while(w.Space.Relax(ctx, level, why), "admitting "+level+" pods")
}

// WorkloadUser is the user and the group of the usual pod.
func (w *Workspace) WorkloadUser() int64 {
	return *cmp.Or(w.Cluster.Config.Workload.RunAsUser, new(defaultUser))
}

// AdmitWorkloadUser lowers the level if that user is root.
func (w *Workspace) AdmitWorkloadUser(ctx context.Context) error {
	if w.WorkloadUser() != 0 {
		return nil
	}
	return w.Admit(ctx, Baseline, "the specs' pods run as root, by the driver config or since no other user can write")
}

// awaitAdmission waits until the API server knows of a lowered level, which it reads from a cache.
// Any other refusal is left for the real request to report.
func (w *Workspace) awaitAdmission(ctx context.Context, pod *corev1.Pod) {
	if w.level == "" {
		return
	}
	ctx, cancel := poll.Within(ctx, w.Cluster.UsualWait())
	defer cancel()
	_ = poll.Until(ctx, "the namespace's new level", func() error {
		_, err := w.Pods().Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err != nil && strings.Contains(err.Error(), "violates PodSecurity") {
			return err
		}
		return nil
	})
}
