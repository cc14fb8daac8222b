package ops

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ServiceAccount is that of the namespace's pods.
func (w *Workspace) ServiceAccount() string { return serviceAccount }

// DeleteNamespace deletes it, and waits until it has gone.
func (w *Workspace) DeleteNamespace(ctx context.Context) error {
	// The namespace has the record of which volumes are the workspace's, so each gets its label first.
	volumes, err := w.Space.Volumes(ctx)
	if err != nil {
		return while(err, "listing the volumes")
	}
	for _, volume := range volumes {
		if _, err := w.adopt(ctx, &volume); err != nil {
			return err
		}
	}
	clear(w.Kept)
	w.uprooted = nil
	if err := w.Space.GiveUp(ctx); err != nil {
		return while(err, "deleting namespace "+w.Space.Name)
	}
	return awaitGone(ctx, w, w.Space.UID, func(ctx context.Context) (*corev1.Namespace, error) {
		return w.Client.CoreV1().Namespaces().Get(ctx, w.Space.Name, metav1.GetOptions{})
	})
}
