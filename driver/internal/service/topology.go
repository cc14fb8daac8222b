//go:build linux

package service

import (
	"maps"
	"slices"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/names"
)

// topologyOf is nil for no zone.
func topologyOf(zone string) *csi.Topology {
	if zone == "" {
		return nil
	}
	return &csi.Topology{Segments: map[string]string{names.TopologyKey: zone}}
}

func zonesOf(topologies []*csi.Topology) (zones []string) {
	for _, topology := range topologies {
		if zone := topology.GetSegments()[names.TopologyKey]; zone != "" {
			zones = append(zones, zone)
		}
	}
	return zones
}

// pickZone takes the first preferred zone that exists, or else the first such requisite one.
func (c *Controller) pickZone(wanted *csi.TopologyRequirement) (string, error) {
	existing := slices.Compact(slices.Sorted(maps.Values(c.Zones)))
	if len(existing) == 0 {
		return "", status.Error(codes.InvalidArgument, "a volume cannot be zonal, because the driver was installed without zones")
	}
	candidates := zonesOf(slices.Concat(wanted.GetPreferred(), wanted.GetRequisite()))
	if len(wanted.GetRequisite()) == 0 {
		candidates = append(candidates, existing...)
	}
	for _, zone := range candidates {
		if slices.Contains(existing, zone) {
			return zone, nil
		}
	}
	return "", status.Errorf(codes.ResourceExhausted, "none of the zones %q exists: there are %q", candidates, existing)
}

func reachable(zone string, wanted *csi.TopologyRequirement) bool {
	return zone == "" || len(wanted.GetRequisite()) == 0 || slices.Contains(zonesOf(wanted.GetRequisite()), zone)
}
