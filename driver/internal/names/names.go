// Package names holds the strings that the driver's parts, its manifests and its clients agree on.
package names

// These are published, and described, by package driver.
const (
	Driver       = "reference.csi.claimcheck.io"
	Namespace    = "claimcheck-system"
	StorageClass = "claimcheck-reference"
	StorePath    = "/claimcheck/store"

	DriverGCE   = "pd.csi.storage.gke.io"
	DriverEBS   = "ebs.csi.aws.com"
	TopologyKey = "topology." + Driver + "/zone"

	ParameterEncrypted    = "encrypted"
	ParameterBackendCheck = "backendCheck"
	ParameterAttach       = "attach"
	ParameterQuota        = "quota"
	ParameterMinSize      = "minSize"
	ParameterSizeStep     = "sizeStep"
	ParameterZonal        = "zonal"
	ParameterDeclines     = "declines"

	AnnotationDevice    = Driver + "/device"
	AnnotationMountPath = Driver + "/mount-path"
	AnnotationStatus    = Driver + "/status"
)
