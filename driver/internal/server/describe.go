//go:build linux

package server

import (
	"github.com/container-storage-interface/spec/lib/go/csi"

	"github.com/claimcheck/claimcheck/driver/inspect"
	"github.com/claimcheck/claimcheck/driver/internal/alias"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
)

// describe copies into the call whichever of its fields the request has.
func describe(call *inspect.Call, request any) {
	if r, ok := request.(interface{ GetVolumeId() string }); ok {
		call.VolumeID = alias.VolumeID(r.GetVolumeId())
	}
	if r, ok := request.(interface{ GetNodeId() string }); ok {
		call.Node = alias.NodeName(r.GetNodeId())
	}
	if r, ok := request.(interface{ GetVolumeCapability() *csi.VolumeCapability }); ok {
		describeCapability(call, r.GetVolumeCapability())
	}
	if r, ok := request.(interface{ GetStagingTargetPath() string }); ok {
		call.StagingPath = r.GetStagingTargetPath()
	}
	if r, ok := request.(interface{ GetTargetPath() string }); ok {
		call.TargetPath = r.GetTargetPath()
	}
	if r, ok := request.(interface{ GetReadonly() bool }); ok {
		call.ReadOnly = r.GetReadonly()
	}
	if r, ok := request.(interface{ GetSecrets() map[string]string }); ok {
		call.Secrets = map[string]string{}
		for key, value := range r.GetSecrets() {
			call.Secrets[key] = inspect.Digest(value)
		}
	}
	switch r := request.(type) {
	case *csi.CreateVolumeRequest:
		if capabilities := r.GetVolumeCapabilities(); len(capabilities) > 0 {
			describeCapability(call, capabilities[0])
		}
		call.Requisite = zones(r.GetAccessibilityRequirements().GetRequisite())
		call.Preferred = zones(r.GetAccessibilityRequirements().GetPreferred())
	case *csi.CreateSnapshotRequest:
		call.VolumeID = alias.VolumeID(r.GetSourceVolumeId())
	case *csi.NodeExpandVolumeRequest:
		call.TargetPath = r.GetVolumePath()
	}
}

func describeCapability(call *inspect.Call, capability *csi.VolumeCapability) {
	switch {
	case capability.GetBlock() != nil:
		call.AccessType = "block"
	case capability.GetMount() != nil:
		call.AccessType = "mount"
		for _, flag := range capability.GetMount().GetMountFlags() {
			call.MountFlags = append(call.MountFlags, redact.Text(flag))
		}
	}
	if mode := capability.GetAccessMode(); mode != nil {
		call.AccessMode = mode.GetMode().String()
	}
}

func zones(topologies []*csi.Topology) []string {
	var found []string
	for _, topology := range topologies {
		found = append(found, alias.Zone(topology))
	}
	return found
}
