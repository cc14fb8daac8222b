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
	"github.com/claimcheck/claimcheck/driver/internal/alias"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
)

// intercept delays, logs and records each call that concerns a volume, without the values of its
// secrets, or credentials among its parameters and mount options.
func (s Server) intercept(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	started := time.Now()
	call := inspect.Call{Driver: s.Driver, Method: path.Base(info.FullMethod)}
	if strings.HasPrefix(info.FullMethod, "/csi.v1.Node/") {
		call.Node = s.NodeName
	}
	describe(&call, request)
	delay := s.takeDelay(call, request)

	response, err := handle(ctx, request)
	// Before the delay, so that a creation whose caller gave up is still filed under its volume.
	if created, ok := response.(*csi.CreateVolumeResponse); ok {
		call.VolumeID = alias.VolumeID(created.GetVolume().GetVolumeId())
	}
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			response, err = nil, status.FromContextError(ctx.Err()).Err()
		}
	}
	outcome := status.Convert(err)
	call.Time, call.Took, call.Code, call.Message = time.Now(), time.Since(started), outcome.Code().String(), redact.Text(outcome.Message())

	level := slog.LevelDebug
	// The kubelet asks for statistics for as long as a volume is mounted.
	if call.VolumeID != "" && info.FullMethod != csi.Node_NodeGetVolumeStats_FullMethodName {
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
			"took", call.Took, "request", redact.Text(protosanitizer.StripSecrets(request).String()))
	}
	return response, err
}

func (s Server) takeDelay(call inspect.Call, request any) time.Duration {
	key := call.VolumeID
	if create, ok := request.(*csi.CreateVolumeRequest); ok {
		key = create.GetName()
	}
	if key == "" {
		return 0
	}
	delay, err := s.Store.TakeDelay(key, call.Method)
	if err != nil {
		s.Log.Error("looking for a delay", "method", call.Method, "error", err)
	}
	return delay
}
