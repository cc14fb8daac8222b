package kube

import (
	"slices"

	storagev1 "k8s.io/api/storage/v1"
)

// BindsLate reports whether a claim of the class gets its volume only once a pod uses it.
func BindsLate(class *storagev1.StorageClass) bool {
	return class.VolumeBindingMode != nil && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
}

// HasDriver reports whether the driver is registered on the node.
func HasDriver(node *storagev1.CSINode, name string) bool {
	return slices.ContainsFunc(node.Spec.Drivers, func(driver storagev1.CSINodeDriver) bool { return driver.Name == name })
}

// FilesystemParameter is the key with which a class names its volumes' filesystem.
const FilesystemParameter = "csi.storage.k8s.io/fstype"
