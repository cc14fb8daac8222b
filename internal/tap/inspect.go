package tap

import (
	"maps"
	"slices"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"

	"github.com/claimcheck/claimcheck/driver/inspect"
)

// Inspected is the call in the form that the fixtures give to specs.
func (c Call) Inspected() inspect.Call {
	call := inspect.Call{Time: c.Began.Add(c.Took), Took: c.Took, Driver: c.Driver, Method: c.Method(), VolumeID: c.Volume,
		Secrets: c.Secrets, Code: c.Code, Message: c.Message}
	if strings.HasPrefix(c.FullMethod, "/csi.v1.Node/") {
		call.Node = c.Node
	}
	request, _ := c.Messages()
	if r, ok := request.(interface{ GetNodeId() string }); ok {
		call.Node = r.GetNodeId()
	}
	if r, ok := request.(interface{ GetStagingTargetPath() string }); ok {
		call.StagingPath = r.GetStagingTargetPath()
	}
	if r, ok := request.(interface{ GetTargetPath() string }); ok {
		call.TargetPath = r.GetTargetPath()
	}
	if r, ok := request.(interface{ GetVolumePath() string }); ok {
		call.TargetPath = r.GetVolumePath()
	}
	if r, ok := request.(interface{ GetReadonly() bool }); ok {
		call.ReadOnly = r.GetReadonly()
	}
	var capability *csi.VolumeCapability
	if r, ok := request.(interface{ GetVolumeCapability() *csi.VolumeCapability }); ok {
		capability = r.GetVolumeCapability()
	}
	if r, ok := request.(*csi.CreateVolumeRequest); ok {
		capability = append(r.GetVolumeCapabilities(), nil)[0]
		call.Requisite, call.Preferred = zones(r.GetAccessibilityRequirements().GetRequisite()), zones(r.GetAccessibilityRequirements().GetPreferred())
	}
	switch {
	case capability.GetBlock() != nil:
		call.AccessType = "block"
	case capability.GetMount() != nil:
		call.AccessType, call.MountFlags = "mount", capability.GetMount().GetMountFlags()
	}
	if mode := capability.GetAccessMode(); mode != nil {
		call.AccessMode = mode.GetMode().String()
	}
	return call
}

// zones names each topology by its values, in the order of their keys.
func zones(topologies []*csi.Topology) (names []string) {
	for _, topology := range topologies {
		var values []string
		for _, key := range slices.Sorted(maps.Keys(topology.GetSegments())) {
			values = append(values, topology.GetSegments()[key])
		}
		names = append(names, strings.Join(values, "/"))
	}
	return names
}
