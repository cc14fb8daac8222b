//go:build linux

package fault

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/claimcheck/claimcheck/driver/internal/filesystem"
)

// These faults show only when calls for different volumes overlap.

// slowBackend is how long such a call keeps its state where the next one can overwrite it.
const slowBackend = 3 * time.Second

// racingVariable is one variable for all calls.
type racingVariable struct{ last atomic.Pointer[string] }

func (v *racingVariable) keep(value string) string {
	v.last.Store(&value)
	time.Sleep(slowBackend)
	return *v.last.Load()
}

func publishRace(inner csi.NodeServer) csi.NodeServer {
	var source racingVariable
	hooks := afterPublish(inner, func(req *csi.NodePublishVolumeRequest) error {
		if req.GetStagingTargetPath() == "" {
			return nil
		}
		return filesystem.Bind(source.keep(req.GetStagingTargetPath()), req.GetTargetPath(), req.GetReadonly())
	})
	hooks.unpublish = unpublishAnything(inner)
	return hooks
}

type snapshotRace struct {
	csi.ControllerServer
	source *racingVariable
}

func (f snapshotRace) CreateSnapshot(ctx context.Context, req *csi.CreateSnapshotRequest) (*csi.CreateSnapshotResponse, error) {
	// A repeated call has to find what the first one took.
	listed, err := f.ListSnapshots(ctx, &csi.ListSnapshotsRequest{})
	if err != nil {
		return nil, err
	}
	changed := proto.CloneOf(req)
	changed.SourceVolumeId = f.source.keep(req.GetSourceVolumeId())
	response, err := f.ControllerServer.CreateSnapshot(ctx, changed)
	for i := 0; status.Code(err) == codes.AlreadyExists && i < len(listed.GetEntries()); i++ {
		changed.SourceVolumeId = listed.GetEntries()[i].GetSnapshot().GetSourceVolumeId()
		response, err = f.ControllerServer.CreateSnapshot(ctx, changed)
	}
	if err == nil {
		response.Snapshot.SourceVolumeId = req.GetSourceVolumeId()
	}
	return response, err
}

// nameByClock calls a volume after the second in which it was asked for.
func nameByClock(inner csi.ControllerServer) csi.ControllerServer {
	return onCreate{inner, func(ctx context.Context, req *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
		req.Name = fmt.Sprint("volume-", time.Now().Unix())
		return inner.CreateVolume(ctx, req)
	}}
}

// cloneOnce names its working copy after the source, and takes an existing one for work that is done.
func cloneOnce(inner csi.ControllerServer) csi.ControllerServer {
	var first sync.Map
	return onCreate{inner, func(ctx context.Context, req *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
		if source := req.GetVolumeContentSource().GetVolume(); source != nil {
			if name, _ := first.LoadOrStore(source.GetVolumeId(), req.GetName()); name != req.GetName() {
				return createFrom(ctx, inner, req, nil)
			}
		}
		return inner.CreateVolume(ctx, req)
	}}
}
