package ops

// What Kubernetes's documentation and the CSI spec promise of the things that operations wait for. A failure starts with one of these.
const (
	promiseBind     = "Kubernetes promises that a claim is bound to a volume that fits it, which a CSI driver makes in CreateVolume."
	promiseRun      = "CSI promises that a volume can be attached, staged and published on a node that it is accessible from."
	promiseGrow     = "CSI promises that ControllerExpandVolume gives a volume at least the size that is asked for."
	promiseResize   = "Kubernetes promises that a resize ends once the driver has grown the volume, on its node too if the driver asks for that."
	promiseSnapshot = "CSI promises that a snapshot from CreateSnapshot becomes ready to use."
	promiseRestart  = "Kubernetes promises that a container which is restarted gets its volumes again."
	promiseGroup    = "CSI promises that a group snapshot becomes ready to use, with a snapshot of each volume."
	promiseGone     = "Kubernetes promises that a deleted object goes once its driver has unpublished, detached or deleted what it stands for."
	promiseScale    = "Kubernetes promises that the StatefulSet controller acts on each change of a set."
)
