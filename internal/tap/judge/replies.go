package judge

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/protobuf/proto"

	"github.com/claimcheck/claimcheck/internal/tap"
)

// CSI's limits on size, in bytes.
const longestString, longestNodeID, largestMap = 128, 256, 4 << 10

var (
	pluginName   = regexp.MustCompile(`^[a-zA-Z0-9]([a-zA-Z0-9.-]{0,61}[a-zA-Z0-9])?$`)
	topologyKey  = regexp.MustCompile(`^([a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?/)?[a-zA-Z0-9]([\w.-]{0,61}[a-zA-Z0-9])?$`)
	topologyWord = regexp.MustCompile(`^[a-zA-Z0-9]([\w.-]{0,61}[a-zA-Z0-9])?$`)
)

// Replies holds each recorded reply and status against CSI's MUSTs. plugin has the capabilities that GetPluginCapabilities gave.
func Replies(calls []tap.Call, plugin []string) (breaches []Breach) {
	for _, call := range calls {
		request, reply := call.Messages()
		f := faults{plugin: plugin}
		if f.reply(request, reply); call.Code != tap.OK && call.Code != "" {
			f.unless(call.Message != "", "its status %s has no message", call.Code)
			f.unless(call.Details == 0, "its status %s has details, which MUST be empty", call.Code)
			f.unless(!strings.HasPrefix(call.Code, "Code("), "its status %s is none of gRPC's", call.Code)
		}
		for _, fault := range f.found {
			breaches = append(breaches, Breach{call, fmt.Sprintf("%s of %s on %s: %s", call.Method(), call.Subject(), call.Node, fault)})
		}
	}
	return breaches
}

// Reply is Replies for one that a spec has asked for.
func Reply(request, reply proto.Message, plugin []string) []string {
	f := faults{plugin: plugin}
	f.reply(request, reply)
	return f.found
}

type faults struct{ plugin, found []string }

func (f *faults) unless(holds bool, format string, arguments ...any) {
	if !holds {
		f.found = append(f.found, fmt.Sprintf(format, arguments...))
	}
}

func (f *faults) reply(request, reply proto.Message) {
	switch reply := reply.(type) {
	case *csi.GetPluginInfoResponse:
		f.unless(pluginName.MatchString(reply.GetName()), "the name %q is no domain name of up to 63 characters", reply.GetName())
		f.required("vendor_version", reply.GetVendorVersion(), longestString)
	case *csi.NodeGetInfoResponse:
		f.required("node_id", reply.GetNodeId(), longestNodeID)
		f.counts("max_volumes_per_node", reply.GetMaxVolumesPerNode())
		f.topology(reply.GetAccessibleTopology())
	case *csi.CreateVolumeResponse:
		asked, _ := request.(*csi.CreateVolumeRequest)
		f.volume(reply.GetVolume())
		// Zero stands for a size that is unknown.
		if capacity := reply.GetVolume().GetCapacityBytes(); capacity > 0 {
			f.fits(capacity, asked.GetCapacityRange())
		}
		f.placed(reply.GetVolume().GetAccessibleTopology(), asked.GetAccessibilityRequirements().GetRequisite())
	case *csi.ListVolumesResponse:
		for _, entry := range reply.GetEntries() {
			f.volume(entry.GetVolume())
		}
	case *csi.ControllerPublishVolumeResponse:
		f.small("publish_context", reply.GetPublishContext())
	case *csi.ControllerExpandVolumeResponse:
		asked, _ := request.(*csi.ControllerExpandVolumeRequest)
		f.fits(reply.GetCapacityBytes(), asked.GetCapacityRange())
	case *csi.CreateSnapshotResponse:
		f.snapshot(reply.GetSnapshot())
		if asked, known := request.(*csi.CreateSnapshotRequest); known {
			source := reply.GetSnapshot().GetSourceVolumeId()
			f.unless(source == "" || source == asked.GetSourceVolumeId(), "source_volume_id is %s, which is not the volume that was asked for", source)
		}
	case *csi.ListSnapshotsResponse:
		for _, entry := range reply.GetEntries() {
			f.snapshot(entry.GetSnapshot())
		}
	case *csi.GetCapacityResponse:
		f.counts("a capacity", reply.GetAvailableCapacity(), reply.GetMaximumVolumeSize().GetValue(), reply.GetMinimumVolumeSize().GetValue())
	case *csi.NodeGetVolumeStatsResponse:
		for _, usage := range reply.GetUsage() {
			f.counts("a figure of usage", usage.GetAvailable(), usage.GetTotal(), usage.GetUsed())
			f.unless(usage.GetUnit() != csi.VolumeUsage_UNKNOWN, "a usage has no unit, which is REQUIRED")
		}
	}
}

func (f *faults) required(field, value string, longest int) {
	f.unless(value != "", "%s is empty, and is REQUIRED", field)
	f.unless(len(value) <= longest, "%s has %d bytes, and SHALL NOT exceed %d", field, len(value), longest)
}

func (f *faults) counts(what string, values ...int64) {
	f.unless(slices.Min(values) >= 0, "%s is %d, and MUST NOT be negative", what, slices.Min(values))
}

func (f *faults) small(field string, settings map[string]string) {
	size := 0
	for key, value := range settings {
		size += len(key) + len(value)
	}
	f.unless(size <= largestMap, "%s has %d bytes, and SHALL NOT exceed %d", field, size, largestMap)
}

func (f *faults) fits(capacity int64, wanted *csi.CapacityRange) {
	f.unless(capacity >= wanted.GetRequiredBytes(), "capacity_bytes is %d, and MUST be at least the %d that were required", capacity, wanted.GetRequiredBytes())
	f.unless(wanted.GetLimitBytes() == 0 || capacity <= wanted.GetLimitBytes(), "capacity_bytes is %d, and MUST NOT exceed the limit of %d", capacity, wanted.GetLimitBytes())
}

func (f *faults) volume(volume *csi.Volume) {
	f.required("volume_id", volume.GetVolumeId(), longestString)
	f.counts("capacity_bytes", volume.GetCapacityBytes())
	f.small("volume_context", volume.GetVolumeContext())
	for _, topology := range volume.GetAccessibleTopology() {
		f.topology(topology)
	}
}

func (f *faults) snapshot(snapshot *csi.Snapshot) {
	f.required("snapshot_id", snapshot.GetSnapshotId(), longestString)
	f.required("source_volume_id", snapshot.GetSourceVolumeId(), longestString)
	f.counts("size_bytes", snapshot.GetSizeBytes())
	f.unless(snapshot.GetCreationTime() != nil, "creation_time is absent, and is REQUIRED")
}

func (f *faults) topology(topology *csi.Topology) {
	const constraints = csi.PluginCapability_Service_VOLUME_ACCESSIBILITY_CONSTRAINTS
	f.unless(len(topology.GetSegments()) == 0 || slices.Contains(f.plugin, constraints.String()), "it has a topology, so the plugin MUST advertise %s", constraints)
	for key, value := range topology.GetSegments() {
		f.unless(topologyKey.MatchString(key) && topologyWord.MatchString(value), "the topology segment %q: %q is not in CSI's form", key, value)
	}
}

// placed takes a key that only one side has to match anything, as a volume in a region is accessible from each of its zones.
func (f *faults) placed(accessible, requisite []*csi.Topology) {
	overlap := slices.ContainsFunc(accessible, func(has *csi.Topology) bool {
		return slices.ContainsFunc(requisite, func(wanted *csi.Topology) bool {
			for key, value := range has.GetSegments() {
				if other, both := wanted.GetSegments()[key]; both && other != value {
					return false
				}
			}
			return true
		})
	})
	f.unless(overlap || len(accessible) == 0 || len(requisite) == 0, "the volume is accessible from none of the requisite topologies, and MUST be from one")
}
