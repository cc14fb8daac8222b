package capability

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	storagev1 "k8s.io/api/storage/v1"
)

const (
	inConfig      = " in the driver config"
	withReference = "; run without --kubeconfig and --install"
	largestFilled = 16
	snapshotGroup = "snapshot.storage.k8s.io"
)

// The keys. They have no type, so that they serve as a Need of the fixtures too.
const (
	CSI                  = "csi"
	Attach               = "attach"
	Expansion            = "expansion"
	OfflineExpansion     = "offlineExpansion"
	NodeExpansion        = "nodeExpansion"
	Quota                = "quota"
	SingleNode           = "singleNode"
	Block                = "block"
	Clones               = "clones"
	Snapshots            = "snapshots"
	LargerRestore        = "largerRestore"
	Topology             = "topology"
	VolumeStats          = "volumeStats"
	FSGroup              = "fsGroup"
	MultiPod             = "multiPod"
	ReadWriteMany        = "readWriteMany"
	ReadOnlyMany         = "readOnlyMany"
	ReadWriteOncePod     = "readWriteOncePod"
	Exec                 = "exec"
	FilesystemTypes      = "filesystemTypes"
	MountOptions         = "mountOptions"
	MountGroup           = "mountGroup"
	SharedHandles        = "sharedHandles"
	InlineVolumes        = "inlineVolumes"
	LargerClone          = "largerClone"
	IndependentSnapshots = "independentSnapshots"
	GroupSnapshots       = "groupSnapshots"
	Modification         = "modification"
	Capacity             = "capacity"
	VolumeLimit          = "volumeLimit"
	MovableVolumes       = "movableVolumes"
	MountStatus          = "mountStatus"
	KnownExpandSecret    = "knownExpandSecret"
	CheckedExpandSecret  = "checkedExpandSecret"
	GrowthWithoutSecret  = "growthWithoutSecret"
	GrowthInThisVersion  = "growthInThisVersion"
	Inspection           = "inspection"
	Calls                = "calls"
	Tap                  = "tap"
	Staging              = "staging"
	Backend              = "backend"
	VolumeList           = "listVolumes"
	NodeAccess           = "nodeAccess"
	DriverPods           = "driverPods"
	ReferenceDriver      = "referenceDriver"
	Encryption           = "encryption"
	BackendCheck         = "backendCheck"
	Delays               = "delays"
	NFS                  = "nfs"
	TwoNodes             = "twoNodes"
	OwnCluster           = "ownCluster"
	ClusterWide          = "clusterWide"
	KubeletMetrics       = "kubeletMetrics"
	SetScaling           = "setScaling"
	Priorities           = "priorities"
	ClusterRoles         = "clusterRoles"
)

// The table is filled in here, since its rows look each other up.
func init() {
	table = []Capability{
		// What a driver can do.

		{Key: CSI, Means: "The class's volumes are CSI volumes.",
			Detect: when(func(f Facts) bool { return f.CSI }),
			Remedy: "a CSI driver; give a --storage-class that has one"},

		{Key: Attach, Means: "The driver attaches volumes to a node, with ControllerPublishVolume.",
			Advertised: []string{"controller PUBLISH_UNPUBLISH_VOLUME"},
			Unclaimed:  "From the CSIDriver, and from whether attachments get a finalizer",
			Detect: func(f Facts) Finding {
				return f.assume(f.CSI && (f.CSIDriver == nil || *cmp.Or(f.CSIDriver.Spec.AttachRequired, new(true))), "the CSIDriver")
			},
			Remedy: "a driver that attaches volumes; if this one does, set capabilities.attach" + inConfig},

		{Key: Expansion, Means: "Volumes grow while a pod uses them.",
			Advertised: []string{"controller EXPAND_VOLUME", "node EXPAND_VOLUME"},
			Unclaimed:  "From the class, or else true if the driver runs a resizer",
			Detect: func(f Facts) Finding {
				implied := f.Claims[NodeExpansion]
				if allowed := f.Class.AllowVolumeExpansion; allowed != nil {
					return Finding{Has: *allowed || implied, From: "the class"}
				}
				return f.assume(f.runs("csi-resizer") || implied, "whether its pods run a resizer")
			},
			Unless: roomToGrow, Declined: notNow, TriedBy: "expansion/online",
			Remedy: "online expansion; set allowVolumeExpansion in the class, or capabilities.expansion" + inConfig},

		{Key: OfflineExpansion, Means: "Volumes grow while no pod uses them.",
			Advertised: []string{"controller EXPAND_VOLUME", "node EXPAND_VOLUME"},
			Unclaimed:  "As `expansion`",
			Detect: func(f Facts) Finding {
				return Finding{Has: f.has(Expansion) || f.Answers.growOnlyOffline() && Row(Expansion).Detect(f).Has, From: "expansion"}
			},
			Unless: roomToGrow, Declined: notNow, TriedBy: "expansion/offline",
			Remedy: "volumes that grow while unused, and room for that; see capabilities.offlineExpansion and sizes" + inConfig},

		{Key: NodeExpansion, Means: "Growth ends with a call to NodeExpandVolume.",
			Advertised: []string{"node EXPAND_VOLUME"},
			Unclaimed:  "True if there is a node-expand secret, and otherwise tried",
			Detect: func(f Facts) Finding {
				if f.needsExpandSecret() {
					return Finding{Has: true, From: "the node-expand secret"}
				}
				return triedIfCSI(f)
			},
			Unless: func(f Facts) string {
				return unless(f.has(Expansion) || f.has(OfflineExpansion), "volumes that grow, with capabilities.nodeExpansion"+inConfig)
			},
			TriedBy: "expansion/secret-changes-nothing-else",
			Remedy:  "a driver that finishes a resize on the node; if this one does, set capabilities.nodeExpansion" + inConfig},

		{Key: Quota, Means: "A filesystem has the size of its volume. False if volumes share one with no quota.",
			Unclaimed: "Judged by each volume's mount", Detect: tried,
			Remedy: "a filesystem of its volume's size; see capabilities.quota" + inConfig},

		// SingleNode is assumed with neither topology nor an attachment, since nothing then says that a volume can move.
		{Key: SingleNode, Means: "A volume can be used only on the node of its first use.",
			Unclaimed: "True with neither attach nor topology", Upstream: "singleNodeVolume",
			Detect: func(f Facts) Finding {
				return f.assume(f.CSI && len(f.TopologyKeys) == 0 && !f.has(Attach), "topology and attach")
			},
			Remedy: "volumes that stay on one node; see capabilities.singleNode" + inConfig},

		{Key: Block, Means: "Claims can be raw devices.",
			Unclaimed: "Tried", Upstream: "block", Detect: triedIfCSI, Declined: notOffered, TriedBy: "block/raw-device",
			Remedy: "raw block volumes; if the driver has them, set capabilities.block" + inConfig},

		{Key: Clones, Means: "Claims can be cloned from another claim.",
			Advertised: []string{"controller CLONE_VOLUME"},
			Unclaimed:  "Tried", Upstream: "pvcDataSource", Detect: triedIfCSI, Declined: notOffered, TriedBy: "driver/clone",
			Remedy: "cloning; if the driver has it, set capabilities.clones" + inConfig},

		{Key: Snapshots, Means: "Snapshots can be taken and restored.",
			Advertised: []string{"controller CREATE_DELETE_SNAPSHOT"},
			Unclaimed:  "True if the driver has a snapshot class, or runs a snapshotter", Upstream: "snapshotDataSource",
			Detect: func(f Facts) Finding {
				return f.assume(f.has(ReferenceDriver) || f.SnapshotClass || f.SnapshotAPI && f.runs("csi-snapshotter"), "the snapshot classes, and whether its pods run a snapshotter")
			},
			Permissions: []Permission{grant(snapshotGroup, "volumesnapshotclasses volumesnapshots volumesnapshotcontents", "get list create patch delete")},
			TriedBy:     "snapshot/restore",
			Remedy:      "snapshots; if the driver takes them, give it a VolumeSnapshotClass, or set capabilities.snapshots" + inConfig},

		{Key: LargerRestore, Means: "A snapshot that is restored into a larger claim has the larger filesystem.",
			Unclaimed: "Tried", Detect: func(f Facts) Finding { return f.assume(f.has(Snapshots), "snapshots") },
			Declined: notOffered, TriedBy: "snapshot/restore-larger",
			Remedy: "a driver that grows what it restores; if this one does, set capabilities.largerRestore" + inConfig},

		// Topology is left out for a varied class of the reference driver, which places a volume only if the specs can tell it to.
		{Key: Topology, Means: "Volumes are made where they are asked for.",
			Advertised: []string{"plugin VOLUME_ACCESSIBILITY_CONSTRAINTS"},
			Unclaimed:  "True if two nodes differ in the driver's topology keys", Upstream: "topology",
			Detect: func(f Facts) Finding {
				return f.assume(f.NodesApart && (!f.ReferenceProvisioner || f.has(ReferenceDriver)), "the CSINodes")
			},
			Unless: func(f Facts) string {
				return unless(f.NodesApart, "two nodes that differ in the driver's topology keys; add one")
			},
			Remedy: "two nodes that differ in the driver's topology keys; add one, and see capabilities.topology" + inConfig},

		{Key: VolumeStats, Means: "The driver answers NodeGetVolumeStats.",
			Advertised: []string{"node GET_VOLUME_STATS"},
			Unclaimed:  "Tried", Detect: triedIfCSI, TriedBy: "metrics/kubelet-volume-stats",
			Remedy: "a driver that reports volume statistics; if this one does, set capabilities.volumeStats" + inConfig},

		{Key: FSGroup, Means: "A pod's fsGroup lets it write to a new volume.",
			Unclaimed: "Tried. If it does not, the pods run as root", Upstream: "fsGroup", Detect: tried, TriedBy: "class/volumes-are-new",
			Remedy: "a driver that honours fsGroup; see capabilities.fsGroup" + inConfig},

		{Key: MultiPod, Means: "Two pods on one node can use one volume.",
			Unclaimed: "Tried", Detect: tried, Declined: notNow, TriedBy: "subpath/env-expansion",
			Remedy: "a volume that two pods on one node can use; see capabilities.multiPod" + inConfig},

		{Key: ReadWriteMany, Means: "Pods on several nodes can write to one volume.",
			Unclaimed: "Tried", Upstream: "RWX", Detect: triedIfCSI, Declined: notOffered, TriedBy: "access/many-writers",
			Remedy: "the access mode ReadWriteMany; if the driver has it, set capabilities.readWriteMany" + inConfig},

		{Key: ReadOnlyMany, Means: "Pods on several nodes can read one volume.",
			Unclaimed: "Tried", Upstream: "capReadOnlyMany", Detect: triedIfCSI, Declined: notOffered, TriedBy: "access/many-readers",
			Remedy: "the access mode ReadOnlyMany; if the driver has it, set capabilities.readOnlyMany" + inConfig},

		{Key: ReadWriteOncePod, Means: "A claim can be kept to one pod.",
			Unclaimed: "Tried", Upstream: "readWriteOncePod", Detect: triedIfCSI, Declined: notOffered,
			Remedy: "the access mode ReadWriteOncePod; if the driver has it, set capabilities.readWriteOncePod" + inConfig},
		{Key: Exec, Means: "Programs on a volume can be run.",
			Unclaimed: "True unless the class has the mount option noexec", Upstream: "exec",
			Detect: func(f Facts) Finding { return f.assume(!slices.Contains(f.Class.MountOptions, "noexec"), "the class") },
			Remedy: "volumes whose programs may run; see capabilities.exec" + inConfig},
		{Key: FilesystemTypes, Means: "A class can choose the filesystem.",
			Unclaimed: "True if `filesystems` names some, and otherwise tried", Declined: regexp.MustCompile(`rpc error`),
			Detect: func(f Facts) Finding { return statedIf(f.Filesystems, triedIfCSI(f)) },
			Remedy: "a choice of filesystems; name the driver's under filesystems" + inConfig},
		{Key: MountOptions, Means: "A class's mount options reach the mount.",
			Unclaimed: "True if `mountOptions` names some, and otherwise tried", Declined: regexp.MustCompile(`rpc error|not support`),
			Detect: func(f Facts) Finding { return statedIf(f.MountOptions, triedIfCSI(f)) },
			Remedy: "a driver that takes mount options; name some under mountOptions" + inConfig},
		{Key: MountGroup, Means: "The driver gives a volume the pod's fsGroup itself, so the kubelet does not.",
			Advertised: []string{"node VOLUME_MOUNT_GROUP"},
			Unclaimed:  "False", Upstream: "volumeMountGroup", Detect: func(f Facts) Finding { return Finding{Has: f.Answers != nil, From: "the kind of driver"} },
			Remedy: "a driver with VOLUME_MOUNT_GROUP; see capabilities.mountGroup" + inConfig},
		{Key: SharedHandles, Means: "Two volume objects can stand for the same storage on one node.",
			Unclaimed: "Tried", Upstream: "multiplePVsSameID", Detect: triedIfCSI, Declined: regexp.MustCompile(`code = (FailedPrecondition|AlreadyExists)`),
			Remedy: "a volume that can be published under two names; see capabilities.sharedHandles" + inConfig},
		{Key: InlineVolumes, Means: "A pod can have a CSI volume with no claim.",
			Unclaimed: "Tried if the CSIDriver has the mode Ephemeral, and true if `inlineVolumes` gives attributes", Declined: regexp.MustCompile(`rpc error`),
			Detect: func(f Facts) Finding { return statedIf(f.InlineVolumes, tried(f)) },
			Unless: func(f Facts) string {
				return unless(f.CSIDriver != nil && slices.Contains(f.CSIDriver.Spec.VolumeLifecycleModes, storagev1.VolumeLifecycleEphemeral), "a CSIDriver with the lifecycle mode Ephemeral")
			},
			TriedBy: "ephemeral/inline",
			Remedy:  "inline volumes; if the driver has them, give their attributes under inlineVolumes" + inConfig},
		{Key: LargerClone, Means: "A clone can be larger than its source.",
			Unclaimed: "Tried", Detect: triedIfCSI, Declined: notOffered,
			Remedy: "a driver that grows what it clones; see capabilities.largerClone" + inConfig},
		{Key: IndependentSnapshots, Means: "A snapshot can be restored after its source claim was deleted.",
			Unclaimed: "As `snapshots`", Detect: func(f Facts) Finding { return f.assume(f.has(Snapshots), "snapshots") },
			Remedy: "snapshots that outlive their source; see capabilities.independentSnapshots" + inConfig},
		{Key: GroupSnapshots, Means: "Several volumes can be snapshotted at one moment.",
			Advertised: []string{"plugin GROUP_CONTROLLER_SERVICE"},
			Unclaimed:  "True if the driver has a VolumeGroupSnapshotClass", Upstream: "groupSnapshot",
			Detect: func(f Facts) Finding {
				return f.assume(f.has(ReferenceDriver) || f.GroupClass, "the group snapshot classes")
			},
			Unless: func(f Facts) string {
				return unless(f.GroupAPI && f.has(Snapshots), "snapshots, and the API groupsnapshot.storage.k8s.io/v1")
			},
			Permissions: []Permission{grant("group"+snapshotGroup, "volumegroupsnapshotclasses volumegroupsnapshots", "get list create delete"),
				grant("group"+snapshotGroup, "volumegroupsnapshotcontents", "list")},
			Remedy: "group snapshots; if the driver takes them, give it a VolumeGroupSnapshotClass, or set capabilities.groupSnapshots" + inConfig},
		{Key: Modification, Means: "A VolumeAttributesClass changes a volume.",
			Advertised: []string{"controller MODIFY_VOLUME"},
			Unclaimed:  "True if the driver has a VolumeAttributesClass",
			Detect: func(f Facts) Finding {
				return Finding{Has: f.has(ReferenceDriver) || f.AttributesClass, From: "the attributes classes"}
			},
			Unless: func(f Facts) string {
				return unless(f.has(ReferenceDriver) || f.AttributesClass, "a VolumeAttributesClass of the driver, whose parameters the specs copy")
			},
			Permissions: []Permission{grant("storage.k8s.io", "volumeattributesclasses", "get list create delete")},
			Remedy:      "a driver that modifies volumes; if this one does, give it a VolumeAttributesClass"},
		{Key: Capacity, Means: "The driver publishes its capacity for the scheduler.",
			Advertised: []string{"controller GET_CAPACITY"},
			Unclaimed:  "From the CSIDriver", Upstream: "capacity",
			Detect: func(f Facts) Finding {
				return Finding{Has: f.CSIDriver != nil && *cmp.Or(f.CSIDriver.Spec.StorageCapacity, new(false)), From: "the CSIDriver"}
			},
			Permissions: []Permission{grant("storage.k8s.io", "csistoragecapacities", "list")},
			Remedy:      "a driver that tracks capacity, with storageCapacity in its CSIDriver"},
		{Key: VolumeLimit, Means: "The driver's limit of volumes on a node is low enough to be filled.",
			Detect: when(func(f Facts) bool { return f.VolumeLimit > 0 && f.VolumeLimit <= largestFilled }),
			Remedy: fmt.Sprintf("a driver whose limit is 1 to %d volumes a node, since it fills one; lower the limit in a test cluster", largestFilled)},

		{Key: MovableVolumes, Means: "Two nodes can use the same volume.",
			Detect: when(func(f Facts) bool { return f.NodesShareVolumes }),
			Remedy: "two nodes that can use the same volume; add one in the same zone"},

		{Key: MountStatus, Means: "The driver reports a volume's use in annotations.",
			Detect: when(func(f Facts) bool { return f.MountStatus }),
			Remedy: "a driver that reports its mounts; set mountStatus" + inConfig},

		// What specs can do with a node-expand secret.

		{Key: KnownExpandSecret, Means: "Specs can copy whatever the driver needs in a node-expand secret.",
			Detect: when(func(f Facts) bool { return !f.ClassExpandSecret || f.ExpandSecret }),
			Remedy: "to copy the class's node-expand secret; name it as expandSecret" + inConfig},

		{Key: CheckedExpandSecret, Means: "The driver can be made to refuse a wrong node-expand secret.",
			Detect: when(func(f Facts) bool { return f.CheckedKey || f.has(BackendCheck) }),
			Remedy: "a driver that checks its node-expand secret; set expandSecret.checkedKey" + inConfig},

		{Key: GrowthWithoutSecret, Means: "The driver needs no node-expand secret.",
			Detect: when(func(f Facts) bool { return !f.needsExpandSecret() }),
			Remedy: "volumes that grow without a secret; test a class that names none, and leave out expandSecret" + inConfig},

		{Key: GrowthInThisVersion, Means: "The driver needs no node-expand secret, or this Kubernetes passes it on.",
			Detect: when(func(f Facts) bool { return !f.needsExpandSecret() || f.PassesExpandSecret }),
			Remedy: "the driver's node-expand secret, which this Kubernetes drops; use a later one, or a class that names none"},

		// What specs can see behind the API: a driver's calls, its backend, and the nodes. A target may offer any of the three.

		{Key: Inspection, Means: "The driver serves the reference driver's record, which offers both its calls and its backend.",
			Unclaimed: "True for the reference driver in claimcheck's clusters",
			Detect: func(f Facts) Finding {
				return Finding{Has: f.ReferenceProvisioner && f.PlainClass && f.OwnCluster, From: "the kind of driver"}
			},
			Remedy: "the reference driver's record of calls and bytes; for a driver that serves it, set capabilities.inspection" + inConfig},

		{Key: Calls, Means: "Specs can read the CSI calls that the driver has received.",
			Detect: always,
			Unless: func(f Facts) string { return unless(f.has(Inspection), f.NoTap) }},

		{Key: Tap, Means: "The [tap](tap.md) is on the driver, so specs can disturb its calls, and make their own.",
			Detect: always, Unless: func(f Facts) string { return f.NoTap },
			Permissions: []Permission{everything}},

		{Key: Delays, Means: "Specs can hold back the answer to a CSI call.",
			Detect: always, Unless: func(f Facts) string { return f.NoTap }},

		{Key: Staging, Means: "The driver stages a volume on a node, with NodeStageVolume.",
			Advertised: []string{"node STAGE_UNSTAGE_VOLUME"}, Detect: with(CSI),
			Remedy: "a driver that stages volumes"},

		{Key: Backend, Means: "Specs can see a volume's state and bytes in the backend.",
			Detect: with(Inspection),
			Remedy: "a view of the backend, as the reference driver gives; for a driver that serves it, set capabilities.inspection" + inConfig},

		{Key: VolumeList, Means: "Specs can see which volumes the backend holds.",
			Detect: when(func(f Facts) bool { return f.ListVolumes || f.has(Backend) }),
			Remedy: "to see the backend's volumes; set listVolumes" + inConfig},

		{Key: NodeAccess, Means: "Specs can run commands on the nodes, and stop a kubelet.",
			Detect:      when(func(f Facts) bool { return f.NodesInReach }),
			Permissions: []Permission{everything},
			Remedy:      "to reach the nodes, as in a cluster that claimcheck made on this machine; run without --kubeconfig"},

		{Key: DriverPods, Means: "The driver's pods are known.",
			Detect: when(func(f Facts) bool { return f.DriverPods }),
			Remedy: "to know the driver's pods; set driverPods" + inConfig},

		// What specs can ask of a driver beyond CSI. Today only the reference driver has these.

		// ReferenceDriver is never needed. Specs ask for it only to hold that driver to more than CSI promises.
		{Key: ReferenceDriver, Means: "The driver is claimcheck's own, with a class that the specs may vary.",
			Detect: when(func(f Facts) bool { return f.ReferenceProvisioner && f.PlainClass && f.has(Inspection) }),
			Remedy: "the reference driver" + withReference},

		{Key: Encryption, Means: "A class parameter makes LUKS volumes, whose passphrase is in the stage secret.",
			Detect: with(ReferenceDriver),
			Remedy: "a class that can be told to make LUKS volumes, as the reference driver's" + withReference},

		{Key: BackendCheck, Means: "A class parameter makes the driver ask its backend, with the node-expand secret, before it grows a volume.",
			Detect: with(ReferenceDriver),
			Remedy: "a class that can be told to check sizes with its backend, as the reference driver's" + withReference},

		// What the cluster has, and what its user allows.

		{Key: NFS, Means: "There is an NFS export, or the means to start a server.",
			Detect: when(func(f Facts) bool { return f.Export || f.OwnCluster }),
			Remedy: "an NFS export; set nfs" + inConfig},

		{Key: TwoNodes, Means: "Two nodes take pods.",
			Detect: when(func(f Facts) bool { return f.UsableNodes >= 2 }),
			Remedy: "two schedulable nodes; add one, or uncordon it"},

		{Key: OwnCluster, Means: "claimcheck made the cluster, so a spec may change its defaults.",
			Detect: when(func(f Facts) bool { return f.OwnCluster }),
			Remedy: "a cluster that claimcheck made, since it changes a default; run without --kubeconfig"},

		// ClusterWide takes a lease, which keeps two runs from recycling at once.
		{Key: ClusterWide, Means: "Specs may have an effect outside their namespace.",
			Detect:      when(func(f Facts) bool { return f.AllowDisruptive }),
			Permissions: []Permission{grant("coordination.k8s.io", "leases", "create"), grant("coordination.k8s.io", "leases", "delete", "claimcheck-recycler")},
			Remedy:      "to act outside its own namespace; give --allow-disruptive"},

		{Key: KubeletMetrics, Means: "Specs can read a kubelet's metrics.",
			Detect: always, Permissions: []Permission{grant("", "nodes/proxy", "get")}},

		{Key: SetScaling, Means: "Specs can scale a StatefulSet.",
			Detect: always, Permissions: []Permission{grant("apps", "statefulsets", "patch")}},

		{Key: Priorities, Means: "Specs can make a priority class below the default one.",
			Detect: always, Permissions: []Permission{grant("scheduling.k8s.io", "priorityclasses", "list create delete")}},
		{Key: ClusterRoles, Means: "Specs can read three of the built-in cluster roles.",
			Detect: always, Permissions: []Permission{grant("rbac.authorization.k8s.io", "clusterroles", "get",
				"system:csi-external-attacher", "system:csi-external-provisioner", "system:persistent-volume-provisioner")}},
	}
}
