//go:build linux

package service

import (
	"context"
	"maps"
	"slices"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/claimcheck/claimcheck/driver/internal/names"
)

// GetCapacity gives the store's free space, which all zones share. Volumes are sparse, so one may be larger than that.
func (c *Controller) GetCapacity(_ context.Context, req *csi.GetCapacityRequest) (*csi.GetCapacityResponse, error) {
	if zone := req.GetAccessibleTopology().GetSegments()[names.TopologyKey]; zone != "" && !slices.Contains(slices.Collect(maps.Values(c.Zones)), zone) {
		return &csi.GetCapacityResponse{}, nil
	}
	free, err := c.store.FreeBytes()
	return answer(&csi.GetCapacityResponse{AvailableCapacity: free, MaximumVolumeSize: wrapperspb.Int64(maxCapacity)}, err)
}
