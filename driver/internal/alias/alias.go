// Package alias presents the driver's services under the name of a driver that an in-tree plugin
// migrates to. It changes only the form of handles, node IDs and topology keys.
package alias

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"

	"github.com/claimcheck/claimcheck/driver/internal/names"
)

// Alias is one stand-in name, with the forms that Kubernetes' translation expects of it.
type Alias struct {
	Name        string
	topologyKey string
	handle      func(volumeID, zone string) string
	nodeID      func(node, zone string) string
}

const (
	referencePrefix = "ref-"
	// GCE's forms have a place for a zone, also where there is none.
	noZone = "any"
)

var (
	gceDisk     = regexp.MustCompile(`^projects/[^/]+/(?:zones|regions)/[^/]+/disks/([^/]+)$`)
	gceInstance = regexp.MustCompile(`^projects/[^/]+/zones/[^/]+/instances/([^/]+)$`)
	// An in-tree volume may give its ID as a URL.
	ebsVolume = regexp.MustCompile(`^(?:aws://[^/]*/)?vol-([0-9a-f]{24})$`)
)

// All returns every alias.
func All() []Alias {
	gcePath := func(collection string) func(name, zone string) string {
		return func(name, zone string) string {
			return fmt.Sprintf("projects/claimcheck/zones/%s/%s/%s", cmp.Or(zone, noZone), collection, name)
		}
	}
	return []Alias{
		{Name: names.DriverGCE, topologyKey: "topology.gke.io/zone", handle: gcePath("disks"), nodeID: gcePath("instances")},
		{
			Name: names.DriverEBS, topologyKey: "topology.ebs.csi.aws.com/zone",
			handle: func(id, _ string) string { return "vol-" + strings.TrimPrefix(id, referencePrefix) },
			nodeID: func(node, _ string) string { return node },
		},
	}
}

// VolumeID returns the reference driver's form of a handle. It leaves other strings as they are.
func VolumeID(handle string) string {
	if match := gceDisk.FindStringSubmatch(handle); match != nil {
		return match[1]
	}
	if match := ebsVolume.FindStringSubmatch(handle); match != nil {
		return referencePrefix + match[1]
	}
	return handle
}

// NodeName returns the name of the node that has the ID under any of the driver's names.
func NodeName(nodeID string) string {
	if match := gceInstance.FindStringSubmatch(nodeID); match != nil {
		return match[1]
	}
	return nodeID
}

// Zone returns the zone of a topology under any of the driver's names.
func Zone(topology *csi.Topology) string {
	zone := topology.GetSegments()[names.TopologyKey]
	for _, alias := range All() {
		zone = cmp.Or(zone, topology.GetSegments()[alias.topologyKey])
	}
	return zone
}

// rekey moves the zone of each topology to another key.
func rekey(from, to string, topologies ...*csi.Topology) {
	for _, topology := range topologies {
		if zone, ok := topology.GetSegments()[from]; ok {
			delete(topology.Segments, from)
			topology.Segments[to] = zone
		}
	}
}

type identity struct {
	csi.IdentityServer
	name string
}

// Identity answers with the alias's name.
func (a Alias) Identity(inner csi.IdentityServer) csi.IdentityServer { return identity{inner, a.Name} }

func (i identity) GetPluginInfo(ctx context.Context, req *csi.GetPluginInfoRequest) (*csi.GetPluginInfoResponse, error) {
	info, err := i.IdentityServer.GetPluginInfo(ctx, req)
	if err != nil {
		return nil, err
	}
	info.Name = i.name
	return info, nil
}
