//go:build linux

package fault

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// These faults show only when calls are repeated, overlap or are cut short, or are made without Kubernetes.

// once lets a later try succeed, so that clean-up finishes.
type once struct{ seen sync.Map }

func (o *once) first(key string) bool {
	_, again := o.seen.LoadOrStore(key, true)
	return !again
}

type deleteAgainFails struct {
	csi.ControllerServer
	store *store.Store
	once
}

func (f *deleteAgainFails) DeleteVolume(ctx context.Context, req *csi.DeleteVolumeRequest) (*csi.DeleteVolumeResponse, error) {
	if id := req.GetVolumeId(); id != "" && stateOf(f.store, id) == nil && f.first(id) {
		return nil, status.Errorf(codes.NotFound, "no such volume: %s", id)
	}
	return f.ControllerServer.DeleteVolume(ctx, req)
}

type unpublishAgainFails struct {
	csi.NodeServer
	once
}

func (f *unpublishAgainFails) NodeUnpublishVolume(ctx context.Context, req *csi.NodeUnpublishVolumeRequest) (*csi.NodeUnpublishVolumeResponse, error) {
	target := req.GetTargetPath()
	if _, err := os.Lstat(target); target != "" && errors.Is(err, fs.ErrNotExist) && f.first(target) {
		return nil, status.Errorf(codes.Internal, "unmounting %s: not mounted", target)
	}
	return f.NodeServer.NodeUnpublishVolume(ctx, req)
}

// createRaces looks for the name, and only some time later takes it.
type createRaces struct {
	csi.ControllerServer
	underWay sync.Map
}

func (f *createRaces) CreateVolume(ctx context.Context, req *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
	if _, racing := f.underWay.LoadOrStore(req.GetName(), true); racing {
		req = proto.CloneOf(req)
		req.Name += "-" + rand.Text()
	} else {
		defer f.underWay.Delete(req.GetName())
		time.Sleep(time.Second)
	}
	return f.ControllerServer.CreateVolume(ctx, req)
}

// namesInMemory is idempotent for as long as its process lives.
type namesInMemory struct {
	createAgain
	mu   sync.Mutex
	made map[string]*csi.CreateVolumeResponse
}

func (f *namesInMemory) CreateVolume(ctx context.Context, req *csi.CreateVolumeRequest) (response *csi.CreateVolumeResponse, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if response = f.made[req.GetName()]; response == nil {
		if response, err = f.createAgain.CreateVolume(ctx, req); err == nil {
			f.made[req.GetName()] = response
		}
	}
	return response, err
}

type emptyPromise struct{ csi.ControllerServer }

func (f emptyPromise) ControllerGetCapabilities(ctx context.Context, req *csi.ControllerGetCapabilitiesRequest) (*csi.ControllerGetCapabilitiesResponse, error) {
	response, err := f.ControllerServer.ControllerGetCapabilities(ctx, req)
	if err == nil {
		response.Capabilities = append(response.Capabilities, &csi.ControllerServiceCapability{
			Type: &csi.ControllerServiceCapability_Rpc{Rpc: &csi.ControllerServiceCapability_RPC{Type: csi.ControllerServiceCapability_RPC_GET_VOLUME}}})
	}
	return response, err
}

type deleteWithoutID struct{ csi.ControllerServer }

func (f deleteWithoutID) DeleteVolume(ctx context.Context, req *csi.DeleteVolumeRequest) (*csi.DeleteVolumeResponse, error) {
	if req.GetVolumeId() == "" {
		return &csi.DeleteVolumeResponse{}, nil
	}
	return f.ControllerServer.DeleteVolume(ctx, req)
}
