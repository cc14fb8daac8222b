//go:build linux

// Package server serves CSI services on a socket, and keeps the record of their calls.
package server

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"os"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/claimcheck/claimcheck/driver/internal/store"
)

// Server holds its services as interfaces, so that they can be wrapped.
type Server struct {
	Identity csi.IdentityServer
	// Any of these may be nil.
	Controller csi.ControllerServer
	Groups     csi.GroupControllerServer
	Node       csi.NodeServer

	// Driver is the name that calls are recorded under.
	Driver string
	// NodeName is recorded with the calls of the node service.
	NodeName string
	Store    *store.Store
	Log      *slog.Logger
}

// Listen takes over the socket, which an earlier process may have left.
func Listen(socket string) (net.Listener, error) {
	if info, err := os.Lstat(socket); err == nil && info.Mode().Type() == fs.ModeSocket {
		if err := os.Remove(socket); err != nil {
			return nil, err
		}
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return nil, err
	}
	// By the time that this process stops, the path may be its successor's.
	listener.SetUnlinkOnClose(false)
	return listener, nil
}

// Dial returns a connection to a server's socket.
func Dial(socket string) (*grpc.ClientConn, error) {
	return grpc.NewClient("unix:"+socket, grpc.WithTransportCredentials(insecure.NewCredentials()))
}

// Serve returns once the context has ended and the calls in progress have finished.
func (s Server) Serve(ctx context.Context, listener net.Listener) error {
	server := grpc.NewServer(grpc.UnaryInterceptor(s.intercept))
	csi.RegisterIdentityServer(server, s.Identity)
	if s.Controller != nil {
		csi.RegisterControllerServer(server, s.Controller)
	}
	if s.Groups != nil {
		csi.RegisterGroupControllerServer(server, s.Groups)
	}
	if s.Node != nil {
		csi.RegisterNodeServer(server, s.Node)
	}
	defer context.AfterFunc(ctx, server.GracefulStop)()
	if err := server.Serve(listener); !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}
