package capability

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// Facts are what capabilities are detected from.
type Facts struct {
	// Claims are those that the driver config states, either way.
	Claims map[Need]bool
	// Forbidden are those for which the user lacks a permission.
	Forbidden []Need

	// OwnCluster says that claimcheck made the cluster, and NodesInReach that its nodes are in this machine's engine.
	OwnCluster, NodesInReach bool
	UsableNodes              int
	SnapshotAPI, GroupAPI    bool
	// PassesExpandSecret says that this Kubernetes hands a node-expand secret to the driver.
	PassesExpandSecret bool

	Class storagev1.StorageClass
	// CSI says that a node has registered the class's provisioner, with those topology keys.
	CSI          bool
	TopologyKeys []string
	// CSIDriver is nil if the driver has no such object.
	CSIDriver *storagev1.CSIDriver
	Pods      []corev1.Pod
	// Answers are nil unless the tap is on the driver. NoTap then says what that needs.
	Answers Answers
	NoTap   string
	// ReferenceProvisioner says that the class is the reference driver's, and PlainClass that it sets nothing which specs would vary.
	ReferenceProvisioner, PlainClass                              bool
	SnapshotClass, GroupClass, AttributesClass, ClassExpandSecret bool
	// NodesApart says that two of the driver's nodes are in different places, and NodesShareVolumes that a volume can move between two.
	NodesApart, NodesShareVolumes bool
	VolumeLimit                   int

	// The rest say which settings the user has given.
	AllowDisruptive, RoomToGrow, ExpandSecret, CheckedKey, ListVolumes, MountStatus, Export, DriverPods bool
	Filesystems, MountOptions, InlineVolumes                                                            bool
}

// Find decides one capability. The user's word wins over what the cluster says.
func (f Facts) Find(need Need) Finding {
	row := Row(need)
	found := f.Answers.settle(row, row.Detect(f))
	if claimed, stated := f.Claims[need]; stated {
		found = Finding{Has: claimed, Basis: Stated}
	}
	found.MayDecline = found.Basis == Untried || row.Declined != nil && found.Basis != Stated && f.CSI && !f.has(ReferenceDriver)
	switch {
	case !found.Has:
		found.Remedy = row.Remedy
	case row.Unless != nil && row.Unless(f) != "":
		found.Has, found.Remedy = false, row.Unless(f)
	case slices.Contains(f.Forbidden, need):
		found.Has, found.Remedy = false, row.permissionRemedy()
	}
	return found
}

func (f Facts) has(need Need) bool { return f.Find(need).Has }

// FindAll decides every capability.
func (f Facts) FindAll() Findings {
	all := Findings{}
	for _, row := range table {
		all[row.Key] = f.Find(row.Key)
	}
	return all
}

// runs reports whether one of the driver's pods has the sidecar, which stops at once unless the driver has told it of its capability.
func (f Facts) runs(sidecar string) bool {
	return slices.ContainsFunc(f.Pods, func(pod corev1.Pod) bool {
		return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
			return strings.Contains(c.Image, sidecar) &&
				slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool { return status.Name == c.Name && status.Ready })
		})
	})
}
