package attacher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/container-storage-interface/spec/lib/go/csi"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	csitranslation "k8s.io/csi-translation-lib"
	"k8s.io/klog/v2"

	"github.com/claimcheck/claimcheck/driver/internal/names"
)

var errNotCSI = errors.New("the attachment names no CSI volume")

func (a attacher) publishRequest(ctx context.Context, attachment *storagev1.VolumeAttachment) (*csi.ControllerPublishVolumeRequest, error) {
	volume, err := a.volumeOf(ctx, attachment)
	if err != nil {
		return nil, err
	}
	secrets, err := a.secrets(ctx, volume.CSI.ControllerPublishSecretRef)
	if err != nil {
		return nil, err
	}
	nodeID, err := a.nodeID(ctx, attachment)
	if err != nil {
		return nil, err
	}
	handle := volume.CSI.VolumeHandle
	if translator := csitranslation.New(); translator.IsMigratedCSIDriverByName(attachment.Spec.Attacher) {
		// An in-tree volume does not say which project it is in, and the node's ID does.
		if handle, err = translator.RepairVolumeHandle(attachment.Spec.Attacher, handle, nodeID); err != nil {
			return nil, err
		}
	}
	capability := capabilityOf(volume)
	return &csi.ControllerPublishVolumeRequest{
		// Once recorded, the handle stands even if the PersistentVolume is replaced: detach will use it.
		VolumeId:         cmp.Or(attachment.Annotations[handleAnnotation], handle),
		NodeId:           nodeID,
		VolumeCapability: capability,
		Readonly:         volume.CSI.ReadOnly || capability.GetAccessMode().GetMode() == csi.VolumeCapability_AccessMode_MULTI_NODE_READER_ONLY,
		VolumeContext:    volume.CSI.VolumeAttributes,
		Secrets:          secrets,
	}, nil
}

func (a attacher) unpublishRequest(ctx context.Context, attachment *storagev1.VolumeAttachment) (*csi.ControllerUnpublishVolumeRequest, error) {
	request := &csi.ControllerUnpublishVolumeRequest{
		VolumeId: attachment.Annotations[handleAnnotation],
		NodeId:   cmp.Or(attachment.Annotations[nodeAnnotation], attachment.Spec.NodeName),
	}
	volume, err := a.volumeOf(ctx, attachment)
	if err == nil {
		request.VolumeId = cmp.Or(request.VolumeId, volume.CSI.VolumeHandle)
		request.Secrets, err = a.secrets(ctx, volume.CSI.ControllerPublishSecretRef)
	}
	// The volume object and its secret may have gone first. The driver detaches without them.
	if apierrors.IsNotFound(err) || errors.Is(err, errNotCSI) {
		return request, nil
	}
	return request, err
}

func (a attacher) nodeID(ctx context.Context, attachment *storagev1.VolumeAttachment) (string, error) {
	// Under its own name, the driver's ID for a node is the node's name.
	if attachment.Spec.Attacher == names.Driver {
		return attachment.Spec.NodeName, nil
	}
	node, err := a.cluster.StorageV1().CSINodes().Get(ctx, attachment.Spec.NodeName, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	for _, driver := range node.Spec.Drivers {
		if driver.Name == attachment.Spec.Attacher {
			return driver.NodeID, nil
		}
	}
	return "", fmt.Errorf("%s is not registered on the node %s", attachment.Spec.Attacher, node.Name)
}

func (a attacher) volumeOf(ctx context.Context, attachment *storagev1.VolumeAttachment) (*corev1.PersistentVolumeSpec, error) {
	spec := attachment.Spec.Source.InlineVolumeSpec
	if name := attachment.Spec.Source.PersistentVolumeName; name != nil {
		volume, err := a.cluster.CoreV1().PersistentVolumes().Get(ctx, *name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		if translator := csitranslation.New(); translator.IsPVMigratable(volume) {
			if volume, err = translator.TranslateInTreePVToCSI(klog.FromContext(ctx), volume); err != nil {
				return nil, fmt.Errorf("%w: %w", errNotCSI, err)
			}
		}
		spec = &volume.Spec
	}
	if spec == nil || spec.CSI == nil {
		return nil, errNotCSI
	}
	return spec, nil
}

func (a attacher) secrets(ctx context.Context, reference *corev1.SecretReference) (map[string]string, error) {
	if reference == nil {
		return nil, nil
	}
	secret, err := a.cluster.CoreV1().Secrets(reference.Namespace).Get(ctx, reference.Name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading the controller-publish secret: %w", err)
	}
	secrets := map[string]string{}
	for key, value := range secret.Data {
		secrets[key] = string(value)
	}
	return secrets, nil
}

func capabilityOf(volume *corev1.PersistentVolumeSpec) *csi.VolumeCapability {
	mode := csi.VolumeCapability_AccessMode_SINGLE_NODE_WRITER
	switch {
	case slices.Contains(volume.AccessModes, corev1.ReadWriteMany):
		mode = csi.VolumeCapability_AccessMode_MULTI_NODE_MULTI_WRITER
	case slices.Equal(volume.AccessModes, []corev1.PersistentVolumeAccessMode{corev1.ReadOnlyMany}):
		mode = csi.VolumeCapability_AccessMode_MULTI_NODE_READER_ONLY
	}
	capability := &csi.VolumeCapability{
		AccessMode: &csi.VolumeCapability_AccessMode{Mode: mode},
		AccessType: &csi.VolumeCapability_Mount{
			Mount: &csi.VolumeCapability_MountVolume{FsType: volume.CSI.FSType, MountFlags: volume.MountOptions},
		},
	}
	if volume.VolumeMode != nil && *volume.VolumeMode == corev1.PersistentVolumeBlock {
		capability.AccessType = &csi.VolumeCapability_Block{Block: &csi.VolumeCapability_BlockVolume{}}
	}
	return capability
}
