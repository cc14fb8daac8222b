// Package driver is claimcheck's reference CSI driver: its command and the objects that install it.
// Volumes are sparse files on loop devices, in a store that all nodes share.
package driver

import "github.com/claimcheck/claimcheck/driver/internal/names"

const (
	// Name is the CSI driver's name.
	Name = names.Driver
	// Namespace holds the driver's pods.
	Namespace = names.Namespace
	// StorageClass is installed with the driver. It is not the default class.
	StorageClass = names.StorageClass
	// StorePath must be one and the same directory, on ext4 or XFS, on every node.
	StorePath = names.StorePath
	// TopologyKey labels a node with its zone, if Install.Zones is set.
	TopologyKey = names.TopologyKey
)

// The names of the migrated drivers, under which Install.StandIns runs this one.
const (
	// NameGCE serves gcePersistentDisk volumes. Its handles end in the disk's name.
	NameGCE = names.DriverGCE
	// NameEBS serves awsElasticBlockStore volumes.
	NameEBS = names.DriverEBS
)

// Class parameters, each "true" or "false".
const (
	// ParameterEncrypted makes a LUKS volume. Its passphrase is the key "password" of the node-stage
	// secret, and is needed again in the node-expand secret.
	ParameterEncrypted = names.ParameterEncrypted
	// ParameterBackendCheck makes node expansion ask the backend for the true size. The node-expand
	// secret must hold the "username" and "password" of the provisioner secret.
	ParameterBackendCheck = names.ParameterBackendCheck
	// ParameterQuota, if false, makes a volume a folder in the store's own filesystem.
	ParameterQuota = names.ParameterQuota
	// ParameterZonal confines a volume to one zone. Other volumes are reachable from all.
	ParameterZonal = names.ParameterZonal
)

// Class parameters with other values.
const (
	// ParameterSizeStep is a size to which a volume's are rounded up. A VolumeAttributesClass can change it.
	ParameterSizeStep = names.ParameterSizeStep
	// ParameterDeclines lists, with commas, what the driver should refuse as a plainer one would.
	ParameterDeclines = names.ParameterDeclines
)

// Annotations on a PersistentVolume. They are present but empty while no pod uses it.
const (
	// AnnotationDevice is the device, as the node's mount table names it.
	AnnotationDevice = names.AnnotationDevice
	// AnnotationMountPath is the path at which the volume is published for the pod.
	AnnotationMountPath = names.AnnotationMountPath
	// AnnotationStatus is "mounted".
	AnnotationStatus = names.AnnotationStatus
)

// The names of the controller's Deployment, and of the node plugin's DaemonSet.
const (
	ControllerName = "claimcheck-controller"
	NodePluginName = "claimcheck-node"
)
