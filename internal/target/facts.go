package target

import (
	"maps"
	"slices"
	"strings"

	storagev1 "k8s.io/api/storage/v1"

	"github.com/claimcheck/claimcheck/driver"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/versions"
)

// facts gathers what the table of capabilities decides from.
func (t *Target) facts(s survey) capability.Facts {
	name, given := t.Class.Provisioner, t.Config
	nodes, topologyKeys := s.registration(name)
	_, noTap := s.tapOn(name)
	return capability.Facts{
		Claims: given.Capabilities.Stated(), Forbidden: s.forbidden,

		OwnCluster: s.description != nil, NodesInReach: s.inReach, UsableNodes: len(s.usable),
		SnapshotAPI: s.hasSnapshotAPI, GroupAPI: s.hasGroupAPI, PassesExpandSecret: t.Has(versions.NodeExpandSecret),

		Class: t.Class, CSI: len(nodes) > 0, TopologyKeys: topologyKeys, CSIDriver: s.csiDriver(name), Pods: s.podsOf(name),
		Answers: t.answers(), NoTap: noTap,
		ReferenceProvisioner: name == driver.Name, PlainClass: isPlain(t.Class),
		SnapshotClass: s.snapshotClass(given.SnapshotClass, name) != nil, ClassExpandSecret: t.classExpandSecret().Name != "",
		GroupClass: t.groupClass(s) != nil, AttributesClass: len(t.attributeSets(s)) > 0,
		NodesApart: len(t.NodesApart()) > 0, NodesShareVolumes: len(t.NodesSharingVolumes()) > 0, VolumeLimit: t.VolumeLimit,

		AllowDisruptive: t.AllowDisruptive, RoomToGrow: given.Sizes.AllowGrowth(), ExpandSecret: given.ExpandSecret.Name != "",
		CheckedKey: given.ExpandSecret.CheckedKey != "", ListVolumes: len(given.ListVolumes) > 0, MountStatus: given.MountStatus.Status != "",
		Export: given.NFS.Server != "", DriverPods: len(given.DriverPods) > 0,
		Filesystems: len(given.Filesystems) > 0, MountOptions: len(given.Options) > 0, InlineVolumes: len(given.InlineVolumes) > 0,
	}
}

// isPlain reports whether a class has nothing that the specs would vary themselves in the reference driver's.
func isPlain(class storagev1.StorageClass) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Keys(class.Parameters)), func(key string) bool {
		return strings.Contains(key, "-secret-") || slices.Contains([]string{driver.ParameterEncrypted, driver.ParameterBackendCheck, driver.ParameterQuota, driver.ParameterZonal}, key)
	})
}
