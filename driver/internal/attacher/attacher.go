// Package attacher turns VolumeAttachments into CSI calls. It uses only what storage.k8s.io/v1 had
// in Kubernetes 1.17.
package attacher

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/container-storage-interface/spec/lib/go/csi"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storageinformers "k8s.io/client-go/informers/storage/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/claimcheck/claimcheck/driver/internal/names"
	"github.com/claimcheck/claimcheck/driver/internal/worker"
)

const (
	finalizer = names.Driver + "/attacher"
	// The handle is kept on the attachment, because the PersistentVolume may be gone at detach.
	handleAnnotation = names.Driver + "/volume-handle"
	// Likewise the node's ID, because the driver may have left its CSINode.
	nodeAnnotation = names.Driver + "/node-id"
)

// Drivers maps each name that is served to its controller service.
type Drivers map[string]csi.ControllerClient

type attacher struct {
	cluster kubernetes.Interface
	drivers Drivers
}

// Run attaches and detaches until the context ends.
func Run(ctx context.Context, cluster kubernetes.Interface, drivers Drivers, log *slog.Logger) error {
	queue := worker.NewQueue()
	defer queue.ShutDown()
	enqueue := func(object any) {
		if attachment := object.(*storagev1.VolumeAttachment); drivers[attachment.Spec.Attacher] != nil {
			queue.Add(attachment.Name)
		}
	}
	informer := storageinformers.NewVolumeAttachmentInformer(cluster, 0, cache.Indexers{})
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: enqueue,
		UpdateFunc: func(before, after any) {
			// Other updates are the attacher's own, and would defeat the back-off.
			was, is := before.(*storagev1.VolumeAttachment), after.(*storagev1.VolumeAttachment)
			if was.UID != is.UID || !was.DeletionTimestamp.Equal(is.DeletionTimestamp) {
				enqueue(after)
			}
		},
	})
	if err != nil {
		return err
	}
	go informer.RunWithContext(ctx)
	worker.Run(ctx, queue, log, attacher{cluster: cluster, drivers: drivers}.reconcile)
	return nil
}

func (a attacher) reconcile(ctx context.Context, name string) error {
	// Not from the cache: acting on a stale copy could attach a volume that was just detached.
	attachment, err := a.cluster.StorageV1().VolumeAttachments().Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return err
	case a.drivers[attachment.Spec.Attacher] == nil:
		return nil
	case attachment.DeletionTimestamp != nil:
		return a.detach(ctx, attachment)
	case !attachment.Status.Attached:
		return a.attach(ctx, attachment)
	}
	return nil
}

func (a attacher) attach(ctx context.Context, attachment *storagev1.VolumeAttachment) error {
	request, err := a.publishRequest(ctx, attachment)
	if err != nil {
		return a.report(ctx, attachment, &attachment.Status.AttachError, err)
	}
	// The finalizer comes first, so that nothing is attached without an object to detach it by.
	if !slices.Contains(attachment.Finalizers, finalizer) {
		attachment.Finalizers = append(attachment.Finalizers, finalizer)
		metav1.SetMetaDataAnnotation(&attachment.ObjectMeta, handleAnnotation, request.GetVolumeId())
		metav1.SetMetaDataAnnotation(&attachment.ObjectMeta, nodeAnnotation, request.GetNodeId())
		if attachment, err = a.cluster.StorageV1().VolumeAttachments().Update(ctx, attachment, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	response, err := a.drivers[attachment.Spec.Attacher].ControllerPublishVolume(ctx, request)
	if err != nil {
		return a.report(ctx, attachment, &attachment.Status.AttachError, err)
	}
	attachment.Status = storagev1.VolumeAttachmentStatus{Attached: true, AttachmentMetadata: response.GetPublishContext()}
	_, err = a.cluster.StorageV1().VolumeAttachments().UpdateStatus(ctx, attachment, metav1.UpdateOptions{})
	return err
}

func (a attacher) detach(ctx context.Context, attachment *storagev1.VolumeAttachment) error {
	if !slices.Contains(attachment.Finalizers, finalizer) {
		return nil
	}
	request, err := a.unpublishRequest(ctx, attachment)
	if err == nil {
		_, err = a.drivers[attachment.Spec.Attacher].ControllerUnpublishVolume(ctx, request)
	}
	if err != nil {
		return a.report(ctx, attachment, &attachment.Status.DetachError, err)
	}
	attachments := a.cluster.StorageV1().VolumeAttachments()
	// Someone else's finalizer will keep the object, which must then not claim to be attached.
	if len(attachment.Finalizers) > 1 {
		attachment.Status = storagev1.VolumeAttachmentStatus{}
		if attachment, err = attachments.UpdateStatus(ctx, attachment, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	attachment.Finalizers = slices.DeleteFunc(attachment.Finalizers, func(name string) bool { return name == finalizer })
	_, err = attachments.Update(ctx, attachment, metav1.UpdateOptions{})
	return err
}

// report puts a failure in a field of the attachment's status, and returns it for a retry.
func (a attacher) report(ctx context.Context, attachment *storagev1.VolumeAttachment, field **storagev1.VolumeError, failure error) error {
	message := fmt.Sprintf("%.1000s", failure.Error())
	if *field != nil && (*field).Message == message {
		return failure
	}
	*field = &storagev1.VolumeError{Time: metav1.Now(), Message: message}
	_, err := a.cluster.StorageV1().VolumeAttachments().UpdateStatus(ctx, attachment, metav1.UpdateOptions{})
	return errors.Join(failure, err)
}
