package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube/space"
)

// stuckUnmount is one of the workspace's volumes among a node's StuckUnmounts.
type stuckUnmount struct{ node, volume string }

func (s stuckUnmount) String() string {
	return fmt.Sprintf("the kubelet of %s keeps trying to unstage volume %s, which it has already done; that is a fault of Kubernetes, and holds up the detach", s.node, s.volume)
}

// stuckUnmounts is only ever an explanation of another failure, so what cannot be read explains nothing.
func (w *Workspace) stuckUnmounts(ctx context.Context) (stuck []stuckUnmount) {
	if !w.Cluster.Offers(capability.NodeAccess) {
		return nil
	}
	own, _ := w.Space.Volumes(ctx)
	for _, node := range w.Cluster.Nodes {
		volumes, _ := node.StuckUnmounts(ctx)
		for _, volume := range volumes {
			if slices.ContainsFunc(own, func(each corev1.PersistentVolume) bool { return each.Name == volume }) {
				stuck = append(stuck, stuckUnmount{node.Name, volume})
			}
		}
	}
	return stuck
}

// Empty is the removal's own, but detaches a volume that only a stuck kubelet still holds. It tells of each such volume.
func (w *Workspace) Empty(ctx context.Context, removal space.Removal, tell func(string)) error {
	emptyErr := removal.Empty(ctx)
	if emptyErr == nil {
		return nil
	}
	stuck, api := w.stuckUnmounts(ctx), w.Client.StorageV1().VolumeAttachments()
	if len(stuck) == 0 {
		return emptyErr
	}
	attachments, err := api.List(ctx, metav1.ListOptions{})
	if err != nil {
		return errors.Join(emptyErr, err)
	}
	for _, attachment := range attachments.Items {
		volume := attachment.Spec.Source.PersistentVolumeName
		if volume == nil || !slices.Contains(stuck, stuckUnmount{attachment.Spec.NodeName, *volume}) {
			continue
		}
		if err := api.Delete(ctx, attachment.Name, space.Exactly(attachment.UID)); err != nil {
			return errors.Join(emptyErr, err)
		}
		tell(fmt.Sprintf("The clean-up deleted a VolumeAttachment, since %s.", stuckUnmount{attachment.Spec.NodeName, *volume}))
	}
	return removal.Empty(ctx)
}
