package kube

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// BindsLate reports whether a claim of the class gets its volume only once a pod uses it.
func BindsLate(class *storagev1.StorageClass) bool {
	return class.VolumeBindingMode != nil && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
}

// ClaimOf names the claim behind one of a pod's volumes. It is empty if there is none.
func ClaimOf(pod *corev1.Pod, volume corev1.Volume) string {
	switch {
	case volume.PersistentVolumeClaim != nil:
		return volume.PersistentVolumeClaim.ClaimName
	case volume.Ephemeral != nil:
		return pod.Name + "-" + volume.Name
	}
	return ""
}

// HasDriver reports whether the driver is registered on the node.
func HasDriver(node *storagev1.CSINode, name string) bool {
	return slices.ContainsFunc(node.Spec.Drivers, func(driver storagev1.CSINodeDriver) bool { return driver.Name == name })
}

// FilesystemParameter is the key with which a class names its volumes' filesystem.
const FilesystemParameter = "csi.storage.k8s.io/fstype"

// SelectedNode is the annotation with which the scheduler asks for the volume of a claim that binds late.
const SelectedNode = "volume.kubernetes.io/selected-node"

// Storage says where a volume's data is, as far as that takes few words.
func Storage(volume *corev1.PersistentVolume) string {
	switch source := volume.Spec; {
	case source.CSI != nil:
		return "the driver's volume " + source.CSI.VolumeHandle
	case source.NFS != nil:
		return "the export " + source.NFS.Server + ":" + source.NFS.Path
	case source.HostPath != nil:
		return "a node's folder " + source.HostPath.Path
	case source.Local != nil:
		return "a node's path " + source.Local.Path
	}
	return "the storage of volume " + volume.Name
}

// SameStorage reports whether two volumes name the same storage. They may share some although they do not.
func SameStorage(a, b *corev1.PersistentVolume) bool {
	if x, y := a.Spec.CSI, b.Spec.CSI; x != nil && y != nil {
		return x.Driver == y.Driver && x.VolumeHandle == y.VolumeHandle
	}
	return equality.Semantic.DeepEqual(a.Spec.PersistentVolumeSource, b.Spec.PersistentVolumeSource)
}

// HasCondition reports whether a claim lists a condition of that type.
func HasCondition(claim *corev1.PersistentVolumeClaim, kind corev1.PersistentVolumeClaimConditionType) bool {
	return slices.ContainsFunc(claim.Status.Conditions, func(c corev1.PersistentVolumeClaimCondition) bool { return c.Type == kind })
}

// FinishedResizing reports whether a claim has what it asks for, and no resize condition left.
func FinishedResizing(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Status.Capacity.Storage().Cmp(*claim.Spec.Resources.Requests.Storage()) >= 0 &&
		!slices.ContainsFunc(claim.Status.Conditions, func(c corev1.PersistentVolumeClaimCondition) bool {
			return strings.Contains(string(c.Type), "Resiz")
		})
}

// DefaultGroupClass is the annotation that makes a VolumeGroupSnapshotClass its driver's default.
const DefaultGroupClass = "groupsnapshot.storage.kubernetes.io/is-default-class"
