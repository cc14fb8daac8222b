//go:build linux

package fault

import (
	"cmp"
	"context"
	"log/slog"
	"sync"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/claimcheck/claimcheck/driver/internal/store"
)

type secretInLog struct {
	csi.NodeServer
	log *slog.Logger
}

func (f secretInLog) NodeExpandVolume(ctx context.Context, req *csi.NodeExpandVolumeRequest) (*csi.NodeExpandVolumeResponse, error) {
	f.log.Info("expanding", "volume", req.GetVolumeId(), "secrets", req.GetSecrets())
	return f.NodeServer.NodeExpandVolume(ctx, req)
}

type secretInError struct{ csi.NodeServer }

func (f secretInError) NodeExpandVolume(ctx context.Context, req *csi.NodeExpandVolumeRequest) (*csi.NodeExpandVolumeResponse, error) {
	response, err := f.NodeServer.NodeExpandVolume(ctx, req)
	if err != nil {
		return nil, status.Errorf(status.Code(err), "%s (secrets: %v)", status.Convert(err).Message(), req.GetSecrets())
	}
	return response, nil
}

// anySecret expands with credentials of its own.
type anySecret struct {
	csi.NodeServer
	store *store.Store

	mutex sync.Mutex
	// passphrases is keyed by volume.
	passphrases map[string]string
}

func (f *anySecret) NodeStageVolume(ctx context.Context, req *csi.NodeStageVolumeRequest) (*csi.NodeStageVolumeResponse, error) {
	response, err := f.NodeServer.NodeStageVolume(ctx, req)
	if err == nil {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		// A repeated stage succeeds without a look at its secret.
		f.passphrases[req.GetVolumeId()] = cmp.Or(f.passphrases[req.GetVolumeId()], req.GetSecrets()["password"])
	}
	return response, err
}

func (f *anySecret) NodeExpandVolume(ctx context.Context, req *csi.NodeExpandVolumeRequest) (*csi.NodeExpandVolumeResponse, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	const anyone = "anyone"
	password := cmp.Or(f.passphrases[req.GetVolumeId()], req.GetSecrets()["password"], anyone)
	req = proto.CloneOf(req)
	req.Secrets = map[string]string{"username": anyone, "password": password}
	volume := stateOf(f.store, req.GetVolumeId())
	if volume == nil || volume.Login == nil {
		return f.NodeServer.NodeExpandVolume(ctx, req)
	}

	// Only the controller saw the backend's credentials, so the backend takes these for one call.
	setLogin := func(login *store.Login) error {
		return f.store.With(context.WithoutCancel(ctx), req.GetVolumeId(), func(current *store.Volume) error {
			current.Login = login
			return f.store.Put(current)
		})
	}
	if err := setLogin(store.NewLogin(anyone, password)); err != nil {
		return nil, err
	}
	response, err := f.NodeServer.NodeExpandVolume(ctx, req)
	return response, cmp.Or(setLogin(volume.Login), err)
}
