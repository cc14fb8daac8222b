package tapd

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/claimcheck/claimcheck/internal/agent/tapd/proxy"
	"github.com/claimcheck/claimcheck/internal/tap"
)

const (
	redial        = 100 * time.Millisecond
	answerTimeout = 10 * time.Second
	// noticeTime covers two of a kubelet's listings of its containers. If it never lists one as running,
	// it may miss that one's removal too, and then sits out a restart delay that can be minutes long.
	noticeTime = 2500 * time.Millisecond
)

// socket is the tap on one of a driver's sockets, through all of that driver's restarts.
type socket struct {
	*grpc.ClientConn
	path  string
	proxy proxy.Proxy
	stop  func()

	forController, forKubelet atomic.Bool
	pid                       atomic.Int64
	name                      atomic.Pointer[string]
	reached                   atomic.Pointer[time.Time]
}

func openSocket(path string, node proxy.Node) (s *socket, err error) {
	s = &socket{path: path}
	s.name.Store(new(""))
	s.reached.Store(new(time.Time))
	s.proxy = proxy.Proxy{Node: node, Driver: s}
	s.ClientConn, err = grpc.NewClient("passthrough:///localhost", grpc.WithContextDialer(s.dial), grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithIdleTimeout(0), grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: redial, MaxDelay: redial, Multiplier: 1}, MinConnectTimeout: time.Minute}))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	server, ended := s.proxy.Server(), make(chan struct{})
	go func() {
		defer close(ended)
		s.follow(ctx, server)
	}()
	s.stop = func() {
		cancel()
		<-ended
		server.Stop()
		_ = s.Close()
	}
	return s, nil
}

func (s *socket) dial(ctx context.Context, _ string) (net.Conn, error) {
	conn, err := dial(ctx, s.path)
	if err != nil {
		return nil, err
	}
	pid, err := peerOf(conn.(*net.UnixConn))
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	s.pid.Store(int64(pid))
	s.reached.Store(new(time.Now()))
	return conn, nil
}

// follow listens only while the driver does, so that a new caller finds what it would without the tap.
// A sidecar that is connected stays so, and is spared the restart with which it answers a lost connection.
func (s *socket) follow(ctx context.Context, server *grpc.Server) {
	for ctx.Err() == nil {
		if state := s.GetState(); state != connectivity.Ready {
			s.Connect()
			s.WaitForStateChange(ctx, state)
			continue
		}
		// A driver that will not give its name yet is asked again with each list of the sockets.
		_ = s.learnName(ctx)
		listener, err := listenBeside(s.path)
		if err != nil {
			slog.Error("listening", "beside", s.path, "error", err)
			time.Sleep(redial)
			continue
		}
		slog.Info("listening", "beside", s.path, "driver", s.Name())
		go func() { _ = server.Serve(listener) }()
		s.WaitForStateChange(ctx, connectivity.Ready)
		_ = listener.Close()
	}
}

func (s *socket) connected() bool { return s.GetState() == connectivity.Ready }

func (s *socket) Name() string { return *s.name.Load() }

func (s *socket) AwaitNoticed(ctx context.Context) {
	// A sidecar's call can come while the driver is still away.
	for state := s.GetState(); state != connectivity.Ready && s.WaitForStateChange(ctx, state); {
		state = s.GetState()
	}
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(s.reached.Load().Add(noticeTime))):
	}
}

func (s *socket) Kill(ctx context.Context) error { return killContainerOf(ctx, int(s.pid.Load())) }

func (s *socket) learnName(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	info, err := csi.NewIdentityClient(s).GetPluginInfo(ctx, &csi.GetPluginInfoRequest{})
	if err == nil {
		s.name.Store(new(info.GetName()))
	}
	return err
}

// describe asks only the services that the socket's callers use. A driver may crash in one that it was not started for.
func (s *socket) describe(ctx context.Context) tap.Socket {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	bare := tap.Socket{Node: s.proxy.Name, Path: s.path, ForController: s.forController.Load(), ForKubelet: s.forKubelet.Load()}
	full, nameErr := bare, s.learnName(ctx)
	plugin, err := csi.NewIdentityClient(s).GetPluginCapabilities(ctx, &csi.GetPluginCapabilitiesRequest{})
	for _, capability := range plugin.GetCapabilities() {
		if expansion := capability.GetVolumeExpansion(); expansion != nil {
			full.Plugin = append(full.Plugin, expansion.GetType().String())
		} else {
			full.Plugin = append(full.Plugin, capability.GetService().GetType().String())
		}
	}
	if err == nil && full.ForController && slices.Contains(full.Plugin, csi.PluginCapability_Service_CONTROLLER_SERVICE.String()) {
		var controller *csi.ControllerGetCapabilitiesResponse
		controller, err = csi.NewControllerClient(s).ControllerGetCapabilities(ctx, &csi.ControllerGetCapabilitiesRequest{})
		for _, capability := range controller.GetCapabilities() {
			full.Controller = append(full.Controller, capability.GetRpc().GetType().String())
		}
	}
	if err == nil && full.ForKubelet {
		var node *csi.NodeGetCapabilitiesResponse
		node, err = csi.NewNodeClient(s).NodeGetCapabilities(ctx, &csi.NodeGetCapabilitiesRequest{})
		for _, capability := range node.GetCapabilities() {
			full.NodeService = append(full.NodeService, capability.GetRpc().GetType().String())
		}
	}
	if err := cmp.Or(nameErr, err); err != nil {
		bare.Problem = err.Error()
		return bare
	}
	full.Driver = s.Name()
	return full
}
