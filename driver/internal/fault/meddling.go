//go:build linux

package fault

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/claimcheck/claimcheck/driver/internal/names"
)

// These faults lie in a controller of the driver's own, which changes objects that are Kubernetes's business.

const meddlingPause = 100 * time.Millisecond

type meddler struct {
	kubernetes.Interface
	controller csi.ControllerServer
}

// Meddle returns at once unless the fault is of this kind, and otherwise when the context ends. What fails is tried again.
func (i Injection) Meddle(ctx context.Context, cluster kubernetes.Interface, controller csi.ControllerServer) error {
	m := meddler{cluster, controller}
	meddle := map[string]func(context.Context) error{
		"adopts-classless": m.eachClaim(m.adopt), "drops-owners": m.eachClaim(m.dropOwners), "stamps-phase-time": m.eachClaim(m.stamp),
		"ignores-data-source": m.eachClaim(m.provision), "reaps-released": m.reap, "reattaches-on-upgrade": m.reattach(),
	}[i.Name]
	if meddle == nil {
		return nil
	}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := meddle(ctx); err != nil {
			i.Log.Warn("meddling", "error", err)
		}
	}, meddlingPause)
	return nil
}

func (m meddler) eachClaim(meddle func(context.Context, *corev1.PersistentVolumeClaim) error) func(context.Context) error {
	return func(ctx context.Context) error {
		claims, err := m.CoreV1().PersistentVolumeClaims("").List(ctx, metav1.ListOptions{})
		for at := 0; err == nil && at < len(claims.Items); at++ {
			if claim := &claims.Items[at]; claim.DeletionTimestamp == nil {
				err = meddle(ctx, claim)
			}
		}
		return err
	}
}

func (m meddler) reap(ctx context.Context) error {
	volumes, err := m.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	for at := 0; err == nil && at < len(volumes.Items); at++ {
		volume := volumes.Items[at]
		if volume.Spec.CSI != nil && volume.Spec.CSI.Driver == names.Driver && volume.Status.Phase == corev1.VolumeReleased && volume.DeletionTimestamp == nil {
			err = m.CoreV1().PersistentVolumes().Delete(ctx, volume.Name, *metav1.NewPreconditionDeleteOptions(string(volume.UID)))
		}
	}
	return err
}

func (m meddler) reattach() func(context.Context) error {
	var first string
	return func(ctx context.Context) error {
		server, err := m.Discovery().ServerVersion()
		if err != nil {
			return err
		}
		if first = cmp.Or(first, server.GitVersion); first == server.GitVersion {
			return nil
		}
		attachments := m.StorageV1().VolumeAttachments()
		all, err := attachments.List(ctx, metav1.ListOptions{})
		for at := 0; err == nil && at < len(all.Items); at++ {
			err = attachments.Delete(ctx, all.Items[at].Name, *metav1.NewPreconditionDeleteOptions(string(all.Items[at].UID)))
		}
		if err == nil {
			first = server.GitVersion
		}
		return err
	}
}

func (m meddler) update(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	_, err := m.CoreV1().PersistentVolumeClaims(claim.Namespace).Update(ctx, claim, metav1.UpdateOptions{})
	return err
}

// adopt names a class that is not installed, so that no volume is made which no spec owns.
func (m meddler) adopt(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if claim.Spec.StorageClassName != nil {
		return nil
	}
	claim.Spec.StorageClassName = new("vendor-default")
	return m.update(ctx, claim)
}

func (m meddler) dropOwners(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	known := slices.DeleteFunc(slices.Clone(claim.OwnerReferences), func(owner metav1.OwnerReference) bool { return owner.Kind != "StatefulSet" && owner.Kind != "Pod" })
	if len(known) == len(claim.OwnerReferences) {
		return nil
	}
	claim.OwnerReferences = known
	return m.update(ctx, claim)
}

func (m meddler) stamp(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if claim.Spec.VolumeName == "" {
		return nil
	}
	patch := fmt.Appendf(nil, `{"status":{"lastPhaseTransitionTime":%q}}`, time.Now().UTC().Format(time.RFC3339))
	_, err := m.CoreV1().PersistentVolumes().Patch(ctx, claim.Spec.VolumeName, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}

// provision is a provisioner from before populators, which sees no data source and makes an empty volume.
func (m meddler) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	source := claim.Spec.DataSourceRef
	if claim.Spec.VolumeName != "" || source == nil || source.Kind == "VolumeSnapshot" || source.Kind == "PersistentVolumeClaim" {
		return nil
	}
	name, size := "pvc-"+string(claim.UID), claim.Spec.Resources.Requests.Storage()
	made, err := m.controller.CreateVolume(ctx, &csi.CreateVolumeRequest{Name: name, CapacityRange: &csi.CapacityRange{RequiredBytes: size.Value()}, VolumeCapabilities: []*csi.VolumeCapability{plainMount}})
	if err != nil {
		return err
	}
	_, err = m.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": names.Driver}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, StorageClassName: *claim.Spec.StorageClassName,
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete, ClaimRef: &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: names.Driver, VolumeHandle: made.GetVolume().GetVolumeId()}},
		}}, metav1.CreateOptions{})
	return err
}
