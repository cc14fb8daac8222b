package catalog

// Need is something that a spec cannot run without, and that a target may lack.
type Need string

// The needs. Those that a driver config can claim are spelt as its keys.
const (
	CSI                 Need = "csi"
	Attach              Need = "attach"
	Expansion           Need = "expansion"
	OfflineExpansion    Need = "offlineExpansion"
	MultiPod            Need = "multiPod"
	NodeExpansion       Need = "nodeExpansion"
	KnownExpandSecret   Need = "knownExpandSecret"
	CheckedExpandSecret Need = "checkedExpandSecret"
	GrowthWithoutSecret Need = "growthWithoutSecret"
	GrowthInThisVersion Need = "growthInThisVersion"
	Inspection          Need = "inspection"
	VolumeList          Need = "listVolumes"
	MountStatus         Need = "mountStatus"
	NFS                 Need = "nfs"
	TwoNodes            Need = "twoNodes"
	ClusterWide         Need = "clusterWide"
	Block               Need = "block"
	Snapshots           Need = "snapshots"
	LargerRestore       Need = "largerRestore"
	Clones              Need = "clones"
	VolumeStats         Need = "volumeStats"
	Topology            Need = "topology"
	VolumeLimit         Need = "volumeLimit"
	MovableVolumes      Need = "movableVolumes"
	DriverPods          Need = "driverPods"
	ReferenceDriver     Need = "referenceDriver"
	NodeAccess          Need = "nodeAccess"
	KubeletMetrics      Need = "kubeletMetrics"
	ClusterRoles        Need = "clusterRoles"
	SetScaling          Need = "setScaling"
)
