package tap

// Sanity asks a node's tap to run csi-sanity against two of its sockets.
type Sanity struct {
	ControllerSocket, NodeSocket string
	// TargetDir and StagingDir are made, and removed again. The driver has to see both at these paths.
	TargetDir, StagingDir          string
	Size, GrownSize                int64
	Parameters, SnapshotParameters map[string]string
	// Secrets has the values for each use that a class names a Secret for, such as node-stage.
	Secrets map[string]map[string]string
}

// SanityCase is the outcome of one of csi-sanity's cases.
type SanityCase struct {
	Name string
	// State is Ginkgo's word, such as passed or skipped.
	State  string
	Failed bool
	// Message explains a failure or a skip.
	Message string
}
