//go:build linux

package server

import (
	"context"
	"log/slog"
	"path"
	"strings"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/kubernetes-csi/csi-lib-utils/protosanitizer"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/inspect"
)

// intercept logs and records each call that concerns a volume, without the values of its secrets.
func (s Server) intercept(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	started := time.Now()
	response, err := handle(ctx, request)

	outcome := status.Convert(err)
	call := inspect.Call{
		Time: time.Now(), Method: path.Base(info.FullMethod), Code: outcome.Code().String(), Message: outcome.Message(),
	}
	if strings.HasPrefix(info.FullMethod, "/csi.v1.Node/") {
		call.Node = s.NodeName
	}
	describe(&call, request)
	if created, ok := response.(*csi.CreateVolumeResponse); ok {
		call.VolumeID = created.GetVolume().GetVolumeId()
	}

	level := slog.LevelDebug
	if call.VolumeID != "" {
		level = slog.LevelInfo
		// The call has had its effect, so a full store must not turn it into a failure.
		if err := s.Store.Record(call); err != nil {
			s.Log.Error("recording a call", "method", call.Method, "error", err)
		}
	}
	if err != nil {
		level = slog.LevelWarn
	}
	if s.Log.Enabled(ctx, level) {
		s.Log.Log(ctx, level, call.Method, "volume", call.VolumeID, "code", call.Code, "message", call.Message,
			"took", time.Since(started), "request", protosanitizer.StripSecrets(request).String())
	}
	return response, err
}

// describe copies into the call whichever of these fields the request has.
func describe(call *inspect.Call, request any) {
	if r, ok := request.(interface{ GetVolumeId() string }); ok {
		call.VolumeID = r.GetVolumeId()
	}
	if r, ok := request.(interface{ GetNodeId() string }); ok {
		call.Node = r.GetNodeId()
	}
	if r, ok := request.(interface{ GetVolumeCapability() *csi.VolumeCapability }); ok {
		call.MountFlags = r.GetVolumeCapability().GetMount().GetMountFlags()
	}
	if r, ok := request.(*csi.CreateVolumeRequest); ok && len(r.GetVolumeCapabilities()) > 0 {
		call.MountFlags = r.GetVolumeCapabilities()[0].GetMount().GetMountFlags()
	}
	if r, ok := request.(interface{ GetSecrets() map[string]string }); ok {
		call.Secrets = map[string]string{}
		for key, value := range r.GetSecrets() {
			call.Secrets[key] = inspect.Digest(value)
		}
	}
}
