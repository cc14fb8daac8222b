//go:build linux

package fault

import (
	"cmp"
	"context"
	"sync"

	"github.com/container-storage-interface/spec/lib/go/csi"
)

type frozenStats struct {
	csi.NodeServer
	mutex sync.Mutex
	// first is keyed by volume.
	first map[string]*csi.NodeGetVolumeStatsResponse
}

func (f *frozenStats) NodeGetVolumeStats(ctx context.Context, req *csi.NodeGetVolumeStatsRequest) (*csi.NodeGetVolumeStatsResponse, error) {
	current, err := f.NodeServer.NodeGetVolumeStats(ctx, req)
	if err != nil {
		return nil, err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.first[req.GetVolumeId()] = cmp.Or(f.first[req.GetVolumeId()], current)
	return f.first[req.GetVolumeId()], nil
}
